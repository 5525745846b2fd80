import { uniqBy } from 'es-toolkit/array';
import { keyOf, type KubeObject } from '../../../api/objects.ts';
import type { VSpherePlacement } from '../../../api/v1beta2/vsphere-placement.ts';
import type { VCenter } from '../../resolve/command/vcenters.ts';
import { siblingKey } from '../../resolve/relations.ts';
import { resolveZone } from '../../resolve/zones/inventory.ts';
import { pathOf } from '../../vsphere/inventory/paths.ts';
import { findLibraryItem } from '../../vsphere/services/library.ts';
import type { Ref } from '../../vsphere/soap/schema.ts';
import type { Examination, ExistingVm, ResolvedSpec } from '../examination/examination.ts';
import { ofKind } from '../examination/requested-vms.ts';
import type { Resolution } from '../examination/resolution.ts';
import type { ExaminedZone } from '../examination/zones.ts';
import { type Check, type CheckOutcome, eachResolved, failuresOf, type Finding } from './check.ts';
import { featuresOfSpec, featuresOfZone, mechanismFeatures } from './features-in-use.ts';
import { type Feature, grantsOf, isOfferedAt, type PrivilegeGrant } from './privilege-table.ts';

type Need = PrivilegeGrant & { feature: Feature };

const deployTemplate = 'VirtualMachine.Provisioning.DeployTemplate';
/** A VM that exists needs only these privileges, for its removal. */
const forRemoval = /\.(PowerOff|Delete|RemoveDisk|RemoveSnapshot)$/;

function needsOf(features: readonly Feature[]): Need[] {
  return features.flatMap((feature) => grantsOf(feature).map((grant) => ({ ...grant, feature })));
}

function findingsOn(object: KubeObject, place: string, lacking: readonly Need[]): Finding[] {
  const certain = lacking.filter(({ unconfirmed }) => !unconfirmed);
  const uncertain = lacking.filter(({ privilege }) => !certain.some((need) => need.privilege === privilege));
  return [certain, uncertain].flatMap((needs) => {
    if (needs.length === 0) return [];
    const listed = (key: 'privilege' | 'feature'): string[] => [...new Set(needs.map((need) => need[key]))];
    const [severity, verb] =
      needs === certain
        ? (['failure', 'grant'] as const)
        : (['warning', 'if vCenter refuses a call, grant'] as const);
    const message = `the account lacks ${listed('privilege').join(', ')} on ${place}: ${verb} the role of "capv-ts privileges ${listed('feature').join(' ')}" there`;
    return { severity, object, reason: 'PrivilegeMissing', message };
  });
}

async function missing(
  object: KubeObject,
  vcenter: VCenter,
  refs: Resolution['refs'],
  needs: readonly Need[],
): Promise<Finding[]> {
  const { connection } = vcenter;
  const root = await connection.session.run(({ service }) => Promise.resolve(service.rootFolder));
  const refsOf = ({ on }: Need): Ref[] => (on === 'vcenter' ? [root] : (refs[on] ?? []));
  const entities = uniqBy(needs.flatMap(refsOf), (ref) => ref.value);
  const findings = await Promise.all(
    entities.map((ref) =>
      vcenter.read((view) => {
        const here = needs.filter((need) => refsOf(need).some(({ value }) => value === ref.value));
        const wanted = here.map(({ privilege }) => privilege);
        const absent = connection.privileges.missing(view, ref, wanted);
        const entity = view.get<'Folder'>(ref.value);
        const place =
          ref === root
            ? `the root of ${connection.origin}`
            : `${ref.type} ${entity ? pathOf(view, entity) : ref.value}`;
        const lacking = here.filter(({ privilege }) => absent.includes(privilege));
        return findingsOn(object, place, lacking);
      }),
    ),
  );
  return findings.flat();
}

/** Gives false for an item that cannot be found, which the check of the inventory reports. */
async function deploysVmTemplate({ spec, vcenter }: ResolvedSpec): Promise<boolean> {
  const library = { field: 'spec.contentLibrary', value: spec.contentLibrary };
  const item = { field: 'spec.template', value: spec.template };
  const found = await findLibraryItem(vcenter.connection.rest, library, item).catch(() => undefined);
  return found?.kind === 'vm-template';
}

const ofPlannedVms = eachResolved(async (resolved, object) => {
  const { spec, vcenter, resolution } = resolved;
  const version = await vcenter.connection.session.run((login) => Promise.resolve(login.version));
  const features = featuresOfSpec(spec, resolution).filter((feature) => isOfferedAt(feature, version));
  const isTemplate = spec.contentLibrary
    ? await deploysVmTemplate(resolved)
    : !features.includes('clone-from-vm');
  // RHCOS keeps its vApp configuration, and only the removal of that takes the privilege.
  const keepsVApp = spec.guestProfile === 'RHCOS';
  const needs = needsOf(features).filter(({ feature, privilege }) =>
    privilege === deployTemplate
      ? isTemplate
      : !(keepsVApp && feature === 'base' && privilege === 'VApp.ApplicationConfig'),
  );
  const findings = await missing(object, vcenter, resolution.refs, needs);
  // The privileges on an object that was not found have not been checked.
  return findings.length === 0 && resolution.failures.length > 0 ? 'skipped' : findings;
});

function ofVm({ object, vcenter, ownership }: ExistingVm): (CheckOutcome | Promise<CheckOutcome>)[] {
  if (!vcenter) return ['skipped'];
  if (ownership?.kind !== 'owned') return [];
  const needs = needsOf(object.spec.snapshotPolicy === 'Remove' ? ['base', 'snapshot-removal'] : ['base']);
  const toRemove = needs.filter(({ privilege }) => forRemoval.test(privilege));
  return [missing(object, vcenter, { folder: [ownership.vm.ref] }, toRemove)];
}

async function ofZone(examined: ExaminedZone): Promise<CheckOutcome> {
  const { zone, domain, vcenter } = examined;
  if (!vcenter || !domain) return 'skipped';
  let refs: Resolution['refs'] = {};
  const unlocated = await failuresOf(zone, async () => {
    const { finder, cluster } = await vcenter.read((view) =>
      resolveZone(view, zone.spec, domain.spec.topology),
    );
    refs = { datacenter: [finder.datacenter.ref], computeCluster: cluster && [cluster.ref] };
  });
  return unlocated.length > 0 ? 'skipped' : missing(zone, vcenter, refs, needsOf(featuresOfZone(examined)));
}

/** Auto takes what the account may use, so only a named mechanism needs anything. */
function ofPlacement(
  { plannedVms, relations }: Examination,
  placement: VSpherePlacement,
): Promise<CheckOutcome>[] {
  const feature = mechanismFeatures[placement.spec.antiAffinity?.mechanism ?? 'Auto'];
  const cluster = relations.vsphereClusterOf(siblingKey(placement, placement.spec.clusterName) ?? '');
  if (!feature || !cluster) return [];
  return plannedVms.flatMap(({ resolved, vsphereCluster, caveat }) =>
    resolved && !caveat && vsphereCluster && keyOf(vsphereCluster) === keyOf(cluster)
      ? [missing(placement, resolved.vcenter, resolved.resolution.refs, needsOf([feature]))]
      : [],
  );
}

export const privilegesCheck: Check = {
  name: 'privileges',
  run: (examination) => [
    ...ofPlannedVms(examination),
    ...examination.vms.flatMap(ofVm),
    ...examination.zones.map(ofZone),
    ...ofKind<VSpherePlacement>(examination, 'VSpherePlacement').flatMap((placement) =>
      ofPlacement(examination, placement),
    ),
  ],
};
