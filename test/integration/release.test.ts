import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { admissions } from '../../api/admission/admissions.ts';
import { VERSION, writeRelease } from '../../hack/generate/release.ts';
import { flavours } from '../../hack/generate/templates.ts';
import { CLUSTER_API_PROVIDERS, clusterApiRelease } from '../../hack/sandbox/cluster-api-release.ts';
import { PROJECT_ROOT } from '../../hack/sandbox/command.ts';
import { type ControlPlane, startControlPlane } from '../../hack/sandbox/control-plane.ts';
import { operatorDefinition } from '../../hack/sandbox/operator-release.ts';
import { run } from '../../hack/sandbox/processes.ts';
import { toolPath } from '../../hack/sandbox/tools.ts';
import { Workspace } from '../../hack/sandbox/workspace.ts';
import { renderComponents, substitute } from '../../pkg/components/provider.ts';
import { BAD_IMAGES, GOOD_IMAGES } from '../fixtures/images.ts';
import { pageOf } from '../unit/docs/pages.ts';

const objectsOf = (yaml: string): any[] => parseAllDocuments(yaml).map((document) => document.toJS());
const admissionOf = ({ kind }: any) => admissions.find(({ resource }) => resource.kind === kind);
// kubectl leaves the validation of a stream to the server; for a List it loads every schema itself.
const asStream = (objects: object[]) => objects.map((object) => JSON.stringify(object)).join('\n');

const required = {
  VSPHERE_USERNAME: String.raw`DOMAIN\user`,
  VSPHERE_PASSWORD: 'secret',
  VSPHERE_SERVER: '127.0.0.1',
  VSPHERE_DATACENTER: '*',
  VSPHERE_DATASTORE: '0123',
  VSPHERE_FOLDER: "Team's: #1",
  VSPHERE_NETWORK: 'VM Network',
  VSPHERE_RESOURCE_POOL: '*/Resources',
  VSPHERE_TEMPLATE: 'ubuntu',
  CONTROL_PLANE_ENDPOINT_IP: '127.0.0.1',
  CPI_IMAGE_K8S_VERSION: 'v1.34.0',
  NODE_IPAM_POOL_NAME: 'nodes',
  NAMESERVER: '127.0.0.53',
};
const optional = {
  VSPHERE_TLS_THUMBPRINT: Array(20).fill('12').join(':'),
  VSPHERE_SSH_AUTHORIZED_KEY: 'ssh-ed25519 AAAA+/= user@example.com',
  CONTROL_PLANE_ENDPOINT_PORT: '8443',
  VIP_NETWORK_INTERFACE: 'eth1',
  VSPHERE_STORAGE_POLICY: 'vSAN Default Storage Policy',
  NODE_IPAM_POOL_API_GROUP: 'ipam.example.com',
  NODE_IPAM_POOL_KIND: 'Subnet',
};

describe('a release, as clusterctl renders it', function () {
  this.timeout(180_000);
  let workspace: Workspace;
  let componentsPath: string;
  const provider = `--infrastructure=vsphere:${VERSION}`;
  const release = (...args: string[]) =>
    run({ command: process.execPath, args: ['--import=tsx', 'hack/release.ts', ...args], cwd: PROJECT_ROOT });

  before(async () => {
    workspace = new Workspace();
    componentsPath = (
      await release(workspace.directory, '--registry=registry.example.com:5000/team/')
    ).trim();
  });
  after(() => workspace.close());

  async function generate(
    args: string[],
    variables: object,
    config = workspace.path('clusterctl.yaml'),
  ): Promise<any[]> {
    const offline = {
      CLUSTERCTL_DISABLE_VERSIONCHECK: 'true',
      GOPROXY: 'off',
      XDG_CONFIG_HOME: workspace.directory,
      KUBECONFIG: workspace.write('empty.kubeconfig', ''),
    };
    const env = { ...offline, ...required, ...variables };
    return objectsOf(
      await run({
        command: await toolPath('clusterctl'),
        args: ['generate', ...args, provider, `--config=${config}`],
        env,
      }),
    );
  }
  const components = (variables = {}) => generate(['provider'], variables);
  const cluster = (variables = {}, flavour = 'default') =>
    generate(
      [
        'cluster',
        'demo',
        '--target-namespace=default',
        '--kubernetes-version=v1.34.3',
        ...(flavour === 'default' ? [] : [`--flavor=${flavour}`]),
      ],
      variables,
    );
  const addOns = (objects: any[]) =>
    objects
      .filter(({ metadata }) => ['demo-cloud-provider', 'demo-csi'].includes(metadata.name))
      .flatMap(({ data, stringData }) => Object.values<string>(data ?? stringData ?? {}).flatMap(objectsOf));
  const secretOf = (objects: any[]) => objects.find(({ kind }) => kind === 'Secret').stringData;
  const ofKind = (objects: any[], wanted: string) => objects.filter(({ kind }) => kind === wanted);
  const staticPods = (objects: any[]) =>
    ofKind(objects, 'KubeadmControlPlane')
      .flatMap(({ spec }) => spec.kubeadmConfigSpec.files ?? [])
      .filter(({ path }) => path.startsWith('/etc/kubernetes/manifests/'))
      .map(({ content }) => parse(content));
  const variablesOf = (objects: any[]) =>
    Object.fromEntries(
      ofKind(objects, 'Cluster')[0].spec.topology.variables.map(({ name, value }: any) => [name, value]),
    );
  const kubeadmSpecs = (objects: any[]) => [
    ofKind(objects, 'KubeadmControlPlane')[0].spec.kubeadmConfigSpec,
    ofKind(objects, 'KubeadmConfigTemplate')[0].spec.template.spec,
  ];

  for (const password of [
    `it's "quoted"`,
    'back\\slash\\n\\',
    '#a: b #c',
    '0123456',
    'null',
    ' spaces ',
    '$$HOME ${X} `id`',
    '- {ü}*&!|>%@',
    '---',
  ]) {
    it(`keeps the password ${JSON.stringify(password)}`, async () => {
      const variables = { VSPHERE_PASSWORD: password };
      const credentials = { username: required.VSPHERE_USERNAME, password };
      assert.deepEqual(parse(secretOf(await components(variables))['credentials.yaml']), credentials);
      for (const flavour of ['default', 'topology']) {
        const objects = await cluster(variables, flavour);
        assert.deepEqual(secretOf(objects), credentials);
        const copies = Object.assign(
          {},
          ...ofKind(addOns(objects), 'Secret').map(({ stringData }) => stringData),
        );
        assert.deepEqual({ username: copies.username_0, password: copies.password_0 }, credentials);
        assert.deepEqual({ username: copies.VSPHERE_USER, password: copies.VSPHERE_PASSWORD }, credentials);
      }
    });
  }

  for (const [given, expected] of [
    [undefined, ''],
    [Array(32).fill('aB').join(':'), Array(32).fill('AB').join(':')],
  ]) {
    it(`gives the add-ons ${given ? 'a thumbprint in upper case, as they compare it' : 'no thumbprint unless set'}`, async () => {
      for (const flavour of ['default', 'topology']) {
        const objects = addOns(await cluster({ VSPHERE_TLS_THUMBPRINT: given }, flavour));
        const files = Object.assign({}, ...objects.map(({ data, stringData }) => data ?? stringData));
        assert.equal(parse(files['vsphere.conf']).global.thumbprint, expected);
        assert.equal(/^thumbprint = "(.*)"$/m.exec(files['csi-vsphere.conf'])?.[1], expected);
      }
    });
  }

  for (const [region, zone] of [
    [undefined, undefined],
    ['k8s-region', `it's "a": #1`],
  ]) {
    it(`gives the cloud provider ${zone ? 'the tag categories as text' : 'no tag categories unless set'}`, async () => {
      for (const flavour of flavours) {
        const objects = addOns(
          await cluster({ CPI_REGION_CATEGORY: region, CPI_ZONE_CATEGORY: zone }, flavour),
        );
        const { data } = objects.find(({ metadata }) => metadata.name === 'cloud-config');
        assert.deepEqual(
          parse(data['vsphere.conf']).labels,
          { region: region ?? '', zone: zone ?? '' },
          flavour,
        );
      }
    });
  }

  describe('the image', () => {
    const imageIn = (objects: any[]) =>
      ofKind(objects, 'Deployment')[0].spec.template.spec.containers[0].image;
    async function asRendered(image: string, images = {}): Promise<string> {
      const { components: text, componentsPath: url } = await writeRelease(
        workspace.path('other'),
        VERSION,
        image,
      );
      // The CRDs would take most of the time.
      writeFileSync(
        url,
        text
          .split(/^---\n/m)
          .filter((part) => /^kind: (Namespace|Deployment)$/m.test(part))
          .join('---\n'),
      );
      const providers = [{ name: 'vsphere', type: 'InfrastructureProvider', url }];
      return imageIn(
        await generate(['provider'], {}, workspace.write('other.yaml', stringify({ providers, images }))),
      );
    }

    it('is in the components themselves', async () => {
      const image = `registry.example.com:5000/team/capv-ts:${VERSION}`;
      assert.ok(readFileSync(componentsPath, 'utf8') === renderComponents(image));
      assert.equal(imageIn(await components()), image);
    });

    it('can be given whole', async () => {
      const path = await release(workspace.path('whole'), `--image=${GOOD_IMAGES[2]}`);
      assert.ok(readFileSync(path.trim(), 'utf8') === renderComponents(GOOD_IMAGES[2]));
    });

    it('needs a registry with a host', () =>
      assert.rejects(release(workspace.path('refused'), '--registry=team'), /--registry.* registry's host/));

    it('comes through in every form that we take, and in none of the malformed ones', async () => {
      for (const image of GOOD_IMAGES) assert.equal(await asRendered(image), image);
      for (const [image] of BAD_IMAGES)
        await assert.rejects(asRendered(image), /couldn't parse image name/, image);
    });

    it("takes clusterctl's overrides, and keeps its digest", async () => {
      const digest = `sha256:${'0'.repeat(64)}`;
      const images = { all: { repository: 'mirror.example.com', tag: 'v3' } };
      assert.equal(
        await asRendered(`registry.example.com/capv-ts:v2@${digest}`, images),
        `mirror.example.com/capv-ts:v3@${digest}`,
      );
    });
  });

  it("has Go CAPV's flavours", () => {
    assert.deepEqual(flavours, ['default', 'external-loadbalancer', 'ignition', 'node-ipam', 'topology']);
  });

  it('gives kube-vip the endpoint, on whose port the API servers listen', async () => {
    const objects = await cluster(optional);
    const env = Object.fromEntries(
      staticPods(objects)[0].spec.containers[0].env.map(({ name, value }: any) => [name, value]),
    );
    assert.deepEqual([env.address, env.port, env.vip_interface], ['127.0.0.1', '8443', 'eth1']);
    assert.equal(kubeadmSpecs(objects)[0].initConfiguration.localAPIEndpoint.bindPort, 8443);
  });

  it('has no kube-vip behind an external load balancer, and API servers on 6443', async () => {
    const objects = await cluster(optional, 'external-loadbalancer');
    assert.doesNotMatch(JSON.stringify(objects), /kube-vip/);
    assert.equal(ofKind(objects, 'VSphereCluster')[0].spec.controlPlaneEndpoint.port, 8443);
    assert.equal(kubeadmSpecs(objects)[0].initConfiguration.localAPIEndpoint.bindPort, 6443);
  });

  it('leaves nothing for cloud-init to fill in with Ignition', async () => {
    for (const spec of kubeadmSpecs(await cluster({}, 'ignition'))) {
      assert.equal(spec.format, 'ignition');
      assert.doesNotMatch(JSON.stringify(spec), /\{\{/);
    }
  });

  it('takes every address from the pool with node-ipam', async () => {
    const templates = ofKind(await cluster(optional, 'node-ipam'), 'VSphereMachineTemplate');
    const device = {
      networkName: 'VM Network',
      addressesFromPools: [{ apiGroup: 'ipam.example.com', kind: 'Subnet', name: 'nodes' }],
      nameservers: ['127.0.0.53'],
    };
    assert.deepEqual(
      templates.map(({ spec }) => spec.template.spec.network.devices),
      [[device], [device]],
    );
  });

  it('has the same objects as kustomize builds', async () => {
    const built = await run({
      command: await toolPath('kubectl'),
      args: ['kustomize', join(PROJECT_ROOT, 'config/default')],
    });
    const byName = (yaml: string) =>
      Object.fromEntries(objectsOf(yaml).map((object) => [`${object.kind}/${object.metadata.name}`, object]));
    assert.deepEqual(byName(renderComponents()), byName(built));
  });

  describe('on an API server', () => {
    let plane: ControlPlane;
    const apply = (objects: object[], ...flags: string[]) =>
      plane.kubectl(
        ['apply', '--validate=strict', '--output=json', '--filename=-', ...flags],
        asStream(objects),
      );

    before(async () => {
      // As kubeadm sets it: the CSI driver's node pods are privileged.
      plane = await startControlPlane({ flags: ['--allow-privileged'] });
      const upstream = await clusterApiRelease();
      const needed =
        /^(clusters|clusterclasses|machinedeployments|clusterresourcesets|kubeadmcontrolplane(template)?s|kubeadmconfigtemplates)\./;
      const theirs = CLUSTER_API_PROVIDERS.flatMap(({ label }) =>
        objectsOf(readFileSync(upstream.componentsPath(label), 'utf8')),
      )
        .filter(({ kind, metadata }) => kind === 'CustomResourceDefinition' && needed.test(metadata.name))
        .map((crd) => ({ ...crd, spec: { ...crd.spec, conversion: undefined } }));
      // Neither cert-manager nor a webhook server runs here.
      const ours = (await components()).filter(
        ({ apiVersion }) => !/^(cert-manager|admissionregistration)/.test(apiVersion),
      );
      for (const { spec } of ours) delete spec?.conversion;
      await apply([...ours, ...theirs], '--server-side');
      await plane.kubectl(['create', `--filename=${await operatorDefinition()}`]);
      await plane.kubectl(['wait', 'crd', '--all', '--for=condition=Established', '--timeout=60s']);
    });
    after(() => plane?.stop());

    for (const flavour of flavours) {
      for (const [title, variables] of [
        ['required', {}],
        ['optional', optional],
      ] as const) {
        it(`gives a valid ${flavour} cluster with the ${title} variables`, async () => {
          const objects = (await cluster(variables, flavour)).map(
            (object) => admissionOf(object)?.defaults?.(object, {}) ?? object,
          );
          const all = [...objects, ...addOns(objects), ...staticPods(objects)];
          await apply(all.filter(({ kind }) => kind === 'Namespace'));
          for (const flags of [[], ['--server-side']]) {
            const { items } = JSON.parse(await apply(all, '--dry-run=server', ...flags));
            const ours = items.filter(({ kind }: any) => kind.startsWith('VSphere'));
            assert.deepEqual(
              ours.map(({ kind }: any) => kind),
              [
                flavour === 'topology' ? 'VSphereClusterTemplate' : 'VSphereCluster',
                'VSphereMachineTemplate',
                'VSphereMachineTemplate',
              ],
            );
            const server = flavour === 'topology' ? variablesOf(items).infraServer : ours[0].spec;
            const none = flavour === 'topology' ? '' : undefined;
            assert.equal(server.thumbprint, title === 'optional' ? optional.VSPHERE_TLS_THUMBPRINT : none);
            assert.equal(ours[1].spec.template.spec.folder, required.VSPHERE_FOLDER);
            const policy = title === 'optional' ? optional.VSPHERE_STORAGE_POLICY : undefined;
            assert.equal(ours[1].spec.template.spec.storagePolicyName, policy);
            for (const object of ours) {
              assert.deepEqual(admissionOf(object)!.validate!(object, undefined, {}), {
                errors: [],
                warnings: [],
              });
            }
          }
        });
      }
    }

    it("gives cluster-api-operator what the guide's manifests ask for, by a client-side apply", async () => {
      const objects = pageOf('docs/guide/gitops.md')!
        .blocks.filter(({ language }) => language === 'yaml')
        .flatMap(({ code }) => objectsOf(code));
      await plane.kubectl(['apply', `--filename=${workspace.path('operator-configmap.yaml')}`]);
      for (const object of objects) await apply([object]);
      const providers = ofKind(objects, 'InfrastructureProvider');
      assert.ok(providers.length > 0);
      await assert.rejects(apply([{ ...providers[0], spec: { fetch: {} } }]), /unknown field "spec.fetch"/);

      for (const { metadata, spec } of providers) {
        const get = async (...args: string[]) =>
          JSON.parse(
            await plane.kubectl(['get', ...args, `--namespace=${metadata.namespace}`, '--output=json']),
          );
        const selector = Object.entries(spec.fetchConfig.selector.matchLabels).map((pair) => pair.join('='));
        const { items } = await get('configmaps', `--selector=${selector.join(',')}`);
        assert.equal(items.length, 1);
        const [
          {
            metadata: { labels, annotations },
            data,
            binaryData,
          },
        ] = items;
        assert.equal(labels['provider.cluster.x-k8s.io/version'], spec.version);
        assert.equal(annotations['provider.cluster.x-k8s.io/compressed'], 'true');
        assert.equal(data.metadata, readFileSync(join(componentsPath, '../metadata.yaml'), 'utf8'));
        const text = gunzipSync(Buffer.from(binaryData.components, 'base64')).toString();
        assert.ok(text === readFileSync(componentsPath, 'utf8'));
        const { data: variables } = await get('secret', spec.configSecret.name);
        assert.doesNotThrow(() => substitute(text, variables));
      }
    });

    it('shows why a machine is not ready in kubectl get', async () => {
      const metadata = { name: 'm', labels: { 'cluster.x-k8s.io/cluster-name': 'demo' } };
      const spec = { template: 't', network: { devices: [] } };
      await apply([
        { apiVersion: 'infrastructure.cluster.x-k8s.io/v1beta2', kind: 'VSphereMachine', metadata, spec },
      ]);
      const ready = {
        type: 'Ready',
        status: 'False',
        reason: 'NotReady',
        message: '',
        lastTransitionTime: '2026-01-01T00:00:00Z',
      };
      const provisioned = { ...ready, type: 'VirtualMachineProvisioned', reason: 'Cloning' };
      const status = {
        conditions: [ready, provisioned],
        addresses: [{ type: 'ExternalIP', address: '192.0.2.10' }],
      };
      await plane.kubectl([
        'patch',
        'vspheremachine/m',
        '--subresource=status',
        '--type=merge',
        `--patch=${JSON.stringify({ status })}`,
      ]);
      assert.match(
        await plane.kubectl(['get', 'vspheremachines']),
        /^m +demo +False +Cloning +192\.0\.2\.10 /m,
      );
    });
  });
});
