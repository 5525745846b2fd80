// Looks for the copies of a password or a thumbprint that a rotation has left behind.
import type { Cluster } from '../../../api/external/cluster-api.ts';
import { keyOf, type KubeObject } from '../../../api/objects.ts';
import { providerErrorOf } from '../../common/errors.ts';
import { isMissingOrForbidden } from '../../kube/errors.ts';
import { InputError } from '../../manifest/manifest.ts';
import { parseManifests } from '../../manifest/parser.ts';
import type { ConnectionTarget } from '../../vsphere/connection/pool.ts';
import { type CopyHolder, copyHolders, holderOf, valuesOf } from '../examination/add-on-copies.ts';
import { CopyJudge, type Verdict } from '../examination/copy-judge.ts';
import type { Examination } from '../examination/examination.ts';
import { ofKind, vsphereClusterFor } from '../examination/requested-vms.ts';
import { type SetResource, setResourceReader } from '../examination/resource-sets.ts';
import { readWorkloadCopies } from '../examination/workload-copies.ts';
import { type Check, type CheckOutcome, type Finding, notExamined, type Severity } from './check.ts';
import { hasWorkloadCluster } from './nodes.ts';

/** A password or a thumbprint in one of an add-on's objects. */
interface Judged {
  holder: CopyHolder;
  what: 'password' | 'thumbprint';
  verdict: Verdict;
}

/** Where a finding points, and what it says if the copy is stale. */
interface Place {
  object: KubeObject;
  field: string;
  severity: Severity;
  fix: string;
}

type Judge = (object: KubeObject) => Promise<Judged[]>;

const wordings = {
  password: {
    reason: 'StalePassword',
    stale: 'is not the one that vCenter accepts for its user, and its attempts can lock the account',
    unknown: "is of an account that no cluster logs in with, so it was not tried: see the add-on's log",
  },
  thumbprint: {
    reason: 'StaleThumbprint',
    stale: "is not that of vCenter's certificate, in upper case and with colons",
    unknown: "is of a vCenter that was not reached: see the add-on's log",
  },
};

function judgeFor(judge: CopyJudge, origin: string): Judge {
  return async (object) => {
    const holder = holderOf(object);
    const judged: Judged[] = [];
    if (!holder) return judged;
    for (const copy of holder.read(valuesOf(object))) {
      if (copy.password) judged.push({ holder, what: 'password', verdict: judge.password(copy, origin) });
      if (copy.thumbprint)
        judged.push({ holder, what: 'thumbprint', verdict: await judge.thumbprint(copy, origin) });
    }
    return judged;
  };
}

function outcomeOf({ holder, what, verdict }: Judged, { object, field, severity, fix }: Place): Finding[] {
  if (verdict === 'current') return [];
  const { reason, [verdict]: wording } = wordings[what];
  const message = `${holder.addOn}'s ${what} ${wording}`;
  return verdict === 'unknown'
    ? [{ ...notExamined('note', object, message), field }]
    : [{ severity, object, field, reason, message: `${message}: ${fix}` }];
}

/** The error is not quoted, since the text around it may be a password. */
function unparsed(object: KubeObject, field?: string): (error: unknown) => CheckOutcome[] {
  return (error) => {
    if (!(error instanceof InputError)) throw error;
    return [
      [{ ...notExamined('warning', object, "an add-on's settings are not valid YAML: correct them"), field }],
    ];
  };
}

function ofResource(
  judge: Judge,
  { source: object, isReapplied }: SetResource,
  isLive: boolean,
): Promise<CheckOutcome[]>[] {
  const advice: Pick<Place, 'severity' | 'fix'> =
    isReapplied || !isLive
      ? { severity: 'failure', fix: 'correct this manifest, which a ClusterResourceSet applies' }
      : {
          severity: 'warning',
          fix: 'correct this manifest for new clusters. Its ClusterResourceSet has the strategy ApplyOnce, so the edit reaches no running one',
        };
  return Object.entries(valuesOf(object))
    .filter(([, text]) => copyHolders.some(({ metadata }) => text.includes(metadata.name)))
    .map(([key, text]) => {
      const field = `${object.kind === 'Secret' && !isLive ? 'stringData' : 'data'}[${key}]`;
      const read = async (): Promise<CheckOutcome[]> => {
        const judged = await Promise.all(parseManifests(key, text).map((manifest) => judge(manifest.object)));
        return judged.flat().map((each) => outcomeOf(each, { object, field, ...advice }));
      };
      return read().catch(unparsed(object, field));
    });
}

async function ofWorkload({ reader }: Examination, judge: Judge, object: Cluster): Promise<CheckOutcome[]> {
  const found = await readWorkloadCopies(reader, object).catch(() => undefined);
  if (!found) {
    const message =
      "the add-ons' copies in the workload cluster could not be read: run this where its API server can be reached";
    return [[notExamined('note', object, message)]];
  }
  const fix =
    "edit it in the workload cluster, unless correcting a ClusterResourceSet's manifest replaces it";
  const outcomes = found.objects.map((held) => {
    const field = `${held.kind} ${keyOf(held)} in the workload cluster`;
    return judge(held).then(
      (judged): CheckOutcome[] =>
        judged.map((each) => outcomeOf(each, { object, field, severity: 'failure', fix })),
      unparsed(object, field),
    );
  });
  const message =
    'the CSI controller has run since before its password was written, and reads that only when it starts: in the workload cluster, run "kubectl -n vmware-system-csi rollout restart deployment/vsphere-csi-controller"';
  const restart: Finding = { severity: 'warning', object, reason: 'CSIRestartDue', message };
  return [...(await Promise.all(outcomes)).flat(), ...(found.isRestartDue ? [[restart]] : [])];
}

/** Its password is compared on the vCenters that it may be sent to, and counts as current if one of them accepts it. */
async function ofManagerAccount(
  { access, managerNamespace }: Examination,
  judge: CopyJudge,
  accepted: readonly ConnectionTarget[],
): Promise<CheckOutcome[]> {
  const verdicts = await Promise.all(
    Array.from(new Set(accepted.map(({ origin }) => origin)), async (server) => {
      const target = await access.targetOf(undefined, { server }).catch(providerErrorOf);
      return 'credentials' in target ? judge.password(target.credentials, server) : undefined;
    }),
  );
  if (verdicts.includes('current')) return [[]];
  if (!verdicts.includes('stale')) return [];
  const message = `the manager's own password is not the one that vCenter accepts for its user, so a cluster or zone without an identity cannot log in: correct Secret ${managerNamespace}/capv-manager-bootstrap-credentials, or the file of --credentials-file`;
  return [[{ severity: 'warning', reason: 'StalePassword', message }]];
}

async function outcomesOf(examination: Examination): Promise<CheckOutcome[]> {
  const { logins, isLive, reader, namespace } = examination;
  const accepted = logins.flatMap(({ target }) => target ?? []);
  const judge = new CopyJudge(accepted);
  const resourcesOf = setResourceReader(reader, namespace);

  async function ofCluster(cluster: Cluster): Promise<CheckOutcome[]> {
    const vsphereCluster = vsphereClusterFor(examination, cluster, keyOf(cluster));
    const login = logins.find(
      ({ object }) =>
        vsphereCluster && object.kind === vsphereCluster.kind && keyOf(object) === keyOf(vsphereCluster),
    );
    if (!login) return [];
    if (!login.target) return ['skipped'];
    const judgeHere = judgeFor(judge, login.target.origin);
    const ofSets = resourcesOf(cluster).then(
      async (resources) =>
        (await Promise.all(resources.flatMap((each) => ofResource(judgeHere, each, isLive)))).flat(),
      (error: Error) =>
        isMissingOrForbidden(error)
          ? [[notExamined('warning', undefined, `${error.message}: allow that`)]]
          : Promise.reject(error),
    );
    const applied = hasWorkloadCluster(examination, cluster)
      ? ofWorkload(examination, judgeHere, cluster)
      : [];
    return (await Promise.all([ofSets, applied])).flat();
  }

  const ofClusters = ofKind<Cluster>(examination, 'Cluster').map(ofCluster);
  return (
    await Promise.all([isLive ? ofManagerAccount(examination, judge, accepted) : [], ...ofClusters])
  ).flat();
}

export const credentialsCheck: Check = { name: 'credentials', run: outcomesOf };
