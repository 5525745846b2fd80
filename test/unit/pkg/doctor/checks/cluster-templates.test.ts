import assert from 'node:assert/strict';
import { parseAllDocuments } from 'yaml';
import { templateFiles } from '../../../../../hack/generate/templates.ts';
import { templateFindings } from '../../../../../pkg/doctor/checks/cluster-templates.ts';
import { requestedVmsOf } from '../../../../../pkg/doctor/examination/requested-vms.ts';
import {
  imageOf,
  impliedVSphereCluster,
  patchesNames,
} from '../../../../../pkg/doctor/examination/topology.ts';
import { withManifests } from '../../../../../pkg/doctor/inputs.ts';
import { storeManifests } from '../../../../../pkg/doctor/manifest-objects.ts';

const files = templateFiles();

function objectsWith(variables: Record<string, string>): any[] {
  const values = { NAMESPACE: 'default', VSPHERE_USERNAME: 'capv@vsphere.local', ...variables };
  const text = (files['cluster-template-topology.yaml']! + files['clusterclass-template.yaml']!).replaceAll(
    /\$\{(\w+)(?::=([^}]*)|\^\^)?\}/g,
    (_, name, fallback) => values[name] ?? fallback ?? 'demo',
  );
  const manifests = parseAllDocuments(text).map((document) => ({ object: document.toJS() }));
  return storeManifests(manifests, 'default').map(({ object }) => object);
}
const findingsIn = (objects: any[]) =>
  objects
    .flatMap((object) => templateFindings(object, objects))
    .map(({ severity, object, field }) => `${severity} ${object!.metadata.name} ${field}`);

describe('doctor, on what our templates were given', () => {
  for (const [user, isTaken] of [
    ['capv@vsphere.local', true],
    ['svc_k8s-1.a@corp-1.example', true],
    [String.raw`CORP\svc_k8s`, true],
    ['capv', false],
    [String.raw`CORP\\capv`, false],
    ['first last@corp.example', false],
    ['capv$@corp.example', false],
    ['capv@my_corp', false],
  ] as const) {
    it(`knows that the CSI driver ${isTaken ? 'takes' : 'refuses'} the user ${user}`, () => {
      const expected = isTaken ? [] : ['warning demo-csi stringData[configuration.yaml]'];
      assert.deepEqual(findingsIn(objectsWith({ VSPHERE_USERNAME: user })), expected);
    });
  }

  it("takes the image of the Cluster's version, and fails where there is none", () => {
    const objects = objectsWith({ KUBERNETES_VERSION: '1.34.3', VSPHERE_TEMPLATE: 'ubuntu' });
    const [cluster] = objects;
    const { topology } = cluster.spec;
    assert.equal(patchesNames(objects.at(-1)), false);
    for (topology.version of ['1.34.3', 'v1.34.3']) assert.equal(imageOf(cluster, objects), 'ubuntu');
    topology.version = 'v1.35.0';
    assert.deepEqual(findingsIn(objects), ['failure demo spec.topology.variables']);
    topology.variables = [];
    assert.deepEqual([imageOf(cluster, objects), findingsIn(objects)], [undefined, []]);
  });

  it('takes the image of each MachineDeployment from its override, if it has one', async () => {
    const objects = objectsWith({ KUBERNETES_VERSION: 'v1.34.3', VSPHERE_TEMPLATE: 'ubuntu' });
    const deployments = objects[0].spec.topology.workers.machineDeployments;
    const overriding = (name: string, value: object) =>
      deployments.push({
        ...deployments[0],
        name,
        variables: { overrides: [{ name: 'vmTemplates', value }] },
      });
    overriding('gpu', { 'v1.34.3': 'cuda' });
    const requested = await withManifests(
      { manifests: objects.map((object) => ({ object })), namespace: 'default' },
      { managerNamespace: 'capv-system' },
      async ({ state }) => requestedVmsOf(state!),
    );
    assert.deepEqual(requested.map(({ object, spec }) => `${object.metadata.name} ${spec.template}`).sort(), [
      'template-control-plane ubuntu',
      'template-worker cuda',
      'template-worker ubuntu',
    ]);
    overriding('old', { 'v1.33.0': 'cuda' });
    assert.deepEqual(findingsIn(objects), [
      'failure demo spec.topology.workers.machineDeployments[2].variables.overrides',
    ]);
  });

  it("takes the VSphereClusterTemplate from the class's namespace", () => {
    const [cluster, ...others] = objectsWith({});
    const template = others.find(({ kind }) => kind === 'VSphereClusterTemplate');
    const inNamespace = (namespace: string) => ({
      ...template,
      metadata: { ...template.metadata, namespace },
      spec: { template: { spec: { server: `${namespace}.example.com` } } },
    });
    cluster.metadata.namespace = 'tenant';
    Object.assign(cluster.spec.topology, {
      variables: [],
      classRef: { name: 'template', namespace: 'default' },
    });
    const objects = [inNamespace('tenant'), inNamespace('default'), others.at(-1)];
    assert.equal(impliedVSphereCluster(cluster, objects)?.spec.server, 'default.example.com');
  });
});
