import { groupBy } from '../../pkg/common/collections.ts';
import { clusterNameOf } from '../../pkg/placement/topology/model.ts';
import { isAtRisk } from '../../pkg/placement/topology/quorum.ts';
import { naturally } from '../../pkg/placement/topology/tree.ts';
import type { Loss, WhatIf } from '../../pkg/placement/topology/what-if.ts';
import { counted, type Paint } from '../common/output.ts';
import { table } from '../common/table.ts';
import { conclusionOf, someOf } from './wording.ts';

export type JudgedCluster = WhatIf & { namespace: string; cluster: string };

const titleOf = ({ kind, name }: Loss): string => `${kind.toLowerCase()} ${name}`;

function roomCell(losses: Loss[], paint: Paint): string {
  const short = losses.flatMap(({ withoutRoom }) => withoutRoom).length;
  if (short > 0) return paint('yellow', `not for ${short}`);
  return losses.some(({ lost, restarted }) => restarted.length < lost.length) ? 'yes' : 'not needed';
}

/** Gives a line for each cause, with the losses in which it stops a rebuild. */
function obstacleLines(losses: Loss[], paint: Paint): string[] {
  const causes = losses.flatMap((loss) =>
    loss.obstacles.map(({ message }) => ({ message, loss: titleOf(loss) })),
  );
  return groupBy(causes, ({ message }) => message).map(([message, same]) =>
    paint('yellow', `No room without ${someOf([...new Set(same.map(({ loss }) => loss))])}: ${message}`),
  );
}

export function whatIfTable(result: WhatIf, paint: Paint): string[] {
  const { etcdMembers, workers, losses } = result;
  const row = (loss: Loss): string[] => {
    const { lost, keepsQuorum, controlPlaneLeft, workersLeft, restarted } = loss;
    const members = `${controlPlaneLeft} of ${etcdMembers}`;
    const quorum = keepsQuorum ? `kept, ${members}` : paint('red', `LOST, ${members}`);
    return [
      paint('reset', titleOf(loss)),
      keepsQuorum === null ? '-' : quorum,
      `${workersLeft} of ${workers}`,
      `${restarted.length} of ${lost.length}`,
      roomCell([loss], paint),
    ];
  };
  const costly = losses.filter(({ lost }) => lost.length > 0);
  const harmless = losses.length - costly.length;
  return [
    ...table([
      ['LOSS OF', 'ETCD QUORUM', 'WORKERS LEFT', 'HA RESTARTS', 'ROOM'].map((title) => paint('bold', title)),
      ...costly.map(row),
    ]),
    ...(harmless > 0 ? [paint('dim', `Not shown: ${harmless} whose loss stops no machine.`)] : []),
    '',
    ...obstacleLines(costly, paint),
    paint(isAtRisk(result) ? 'red' : etcdMembers === 0 ? 'reset' : 'green', conclusionOf(result)),
  ];
}

export function fleetWhatIfTable(clusters: JudgedCluster[], paint: Paint): string[] {
  const losses = clusters.flatMap((each) => each.losses.filter(({ lost }) => lost.length > 0));
  const kinds: Loss['kind'][] = ['Host', 'Datastore', 'Zone', 'Site'];
  const ordered = losses.toSorted(
    (a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || naturally(a.name, b.name),
  );
  const rows = groupBy(ordered, titleOf).map(([title, hit]) => {
    const total = (list: 'lost' | 'restarted'): number => hit.flatMap((loss) => loss[list]).length;
    const broken = hit.filter(({ keepsQuorum }) => keepsQuorum === false).length;
    return [
      paint('reset', title),
      `${hit.length}`,
      broken === 0 ? 'none' : paint('red', counted(broken, 'cluster')),
      `${total('restarted')} of ${total('lost')}`,
      roomCell(hit, paint),
    ];
  });
  const atRisk = clusters.filter(isAtRisk);
  const withEtcd = clusters.filter(({ etcdMembers }) => etcdMembers > 0).length;
  const safe =
    withEtcd === 0
      ? 'No cluster that was read has a control plane machine, so quorum is not judged.'
      : `etcd keeps quorum in ${counted(withEtcd, 'cluster')} when any one host is lost.`;
  return [
    ...table([
      ['LOSS OF', 'CLUSTERS HIT', 'QUORUM LOST', 'HA RESTARTS', 'ROOM'].map((title) => paint('bold', title)),
      ...rows,
    ]),
    '',
    ...obstacleLines(ordered, paint),
    ...(atRisk.length === 0
      ? [paint(withEtcd === 0 ? 'reset' : 'green', safe)]
      : atRisk.map((each) => paint('red', `${clusterNameOf(each)}: ${conclusionOf(each)}`))),
  ];
}
