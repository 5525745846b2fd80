// Values that clusterctl pastes into our cluster templates unchecked, and that nothing refuses when they are applied.
import { valueAt } from '../../../api/field-path.ts';
import { asJsonObject } from '../../../api/json.ts';
import type { KubeObject } from '../../../api/objects.ts';
import { imageOf } from '../examination/topology.ts';
import { listAt, textAt } from '../examination/values.ts';
import type { Finding } from './check.ts';

/** As config/templates/default/csi.yaml writes it. */
const csiUser = /^ {2}VSPHERE_USER: \|2-\n {4}(.*)$/m;
const userWithDomain = /^([a-z\d.-]+\\[\w.-]+|[\w.-]+@[a-z\d.-]+)$/i;

function ofSecret(object: KubeObject): Finding[] {
  return Object.entries(asJsonObject(asJsonObject(object)['data'])).flatMap(([key, value]): Finding[] => {
    const user = csiUser.exec(Buffer.from(String(value), 'base64').toString())?.[1];
    if (user === undefined || userWithDomain.test(user)) return [];
    const message =
      'the CSI driver does not start with this VSPHERE_USER: write it as user@domain or DOMAIN\\user, with only letters, digits, dots, dashes and, in the user, underscores';
    return [{ severity: 'warning', object, reason: 'Questionable', field: `stringData[${key}]`, message }];
  });
}

function ofCluster(object: KubeObject, objects: readonly KubeObject[]): Finding[] {
  const workers = 'spec.topology.workers.machineDeployments';
  const parts = [
    'spec.topology.controlPlane',
    ...listAt(object, workers).map((_, index) => `${workers}[${index}]`),
  ];
  const fields = parts
    .filter((part) => imageOf(object, objects, valueAt(object, part)) === null)
    .map((part) =>
      listAt(object, `${part}.variables.overrides`).some((each) => textAt(each, 'name') === 'vmTemplates')
        ? `${part}.variables.overrides`
        : 'spec.topology.variables',
    );
  const message = `the variable vmTemplates has no VM template for Kubernetes ${textAt(object, 'spec.topology.version')}: add one`;
  return [...new Set(fields)].map((field) => ({
    severity: 'failure',
    object,
    reason: 'Invalid',
    field,
    message,
  }));
}

export function templateFindings(object: KubeObject, objects: readonly KubeObject[]): Finding[] {
  if (object.kind === 'Secret') return ofSecret(object);
  return object.kind === 'Cluster' ? ofCluster(object, objects) : [];
}
