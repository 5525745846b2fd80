import assert from 'node:assert/strict';
import { z } from 'zod';
import { convert, toV1beta1, toV1beta2 } from '../../../../api/conversion/convert.ts';
import { convertibleKind } from '../../../../api/conversion/kinds.ts';

const v1beta1 = 'infrastructure.cluster.x-k8s.io/v1beta1';
const v1beta2 = 'infrastructure.cluster.x-k8s.io/v1beta2';
const annotation = 'cluster.x-k8s.io/conversion-data';
const metadata = { name: 'n', namespace: 'ns' };
const objectOf = (apiVersion: string, kind: string, content: object): any => ({
  apiVersion,
  kind,
  metadata,
  ...content,
});
const down = (object: any): any => JSON.parse(JSON.stringify(convert(object, v1beta1)));
const up = (object: any): any => convert(object, v1beta2);

const lastTransitionTime = '2026-01-02T03:04:05Z';
const oldConditions = [
  { type: 'Ready', status: 'False', severity: 'Info', reason: 'Cloning', lastTransitionTime },
];
const conditions = [{ type: 'Ready', status: 'False', reason: 'NotReady', message: '', lastTransitionTime }];
const clone = { template: 't', network: { devices: [] } };
const area = { name: 'r', tagCategory: 'c', type: 'Datacenter' };

describe('conversion', () => {
  const pairs: [kind: string, older: object, newer: object][] = [
    [
      'VSphereMachine',
      {
        spec: { ...clone, namingStrategy: { template: 'x' }, guestSoftPowerOffTimeout: '1h1m5s' },
        status: {
          ready: true,
          conditions: oldConditions,
          failureReason: 'R',
          failureMessage: 'm',
          v1beta2: { conditions },
        },
      },
      {
        spec: { ...clone, naming: { template: 'x' }, guestSoftPowerOffTimeoutSeconds: 3665 },
        status: {
          initialization: { provisioned: true },
          conditions,
          deprecated: { v1beta1: { conditions: oldConditions, failureReason: 'R', failureMessage: 'm' } },
        },
      },
    ],
    [
      'VSphereMachineTemplate',
      {
        spec: {
          template: { metadata: { labels: { a: '' } }, spec: { ...clone, guestSoftPowerOffTimeout: '5m0s' } },
        },
      },
      {
        spec: {
          template: {
            metadata: { labels: { a: '' } },
            spec: { ...clone, guestSoftPowerOffTimeoutSeconds: 300 },
          },
        },
      },
    ],
    [
      'VSphereVM',
      {
        spec: { ...clone, bootstrapRef: { apiVersion: 'v1', kind: 'Secret', namespace: 'ns', name: 's' } },
        status: { ready: true, vmRef: 'vm-1' },
      },
      { spec: { ...clone, bootstrapRef: { name: 's' } }, status: { ready: true, vmRef: 'vm-1' } },
    ],
    [
      'VSphereCluster',
      {
        spec: { server: 's', failureDomainSelector: {} },
        status: {
          ready: true,
          failureDomains: { b: { controlPlane: true }, a: { controlPlane: false, attributes: { k: 'v' } } },
        },
      },
      {
        spec: { server: 's', failureDomainSelector: {} },
        status: {
          initialization: { provisioned: true },
          failureDomains: [
            { name: 'a', controlPlane: false, attributes: { k: 'v' } },
            { name: 'b', controlPlane: true },
          ],
        },
      },
    ],
    ['VSphereClusterTemplate', { spec: { template: { spec: {} } } }, {}],
    [
      'VSphereClusterIdentity',
      {
        spec: { secretName: 's', allowedNamespaces: { selector: {} } },
        status: { ready: true, conditions: oldConditions },
      },
      {
        spec: { secretName: 's', allowedNamespaces: { selector: {} } },
        status: { ready: true, deprecated: { v1beta1: { conditions: oldConditions } } },
      },
    ],
    [
      'VSphereDeploymentZone',
      {
        spec: { failureDomain: 'd', controlPlane: false, placementConstraint: {} },
        status: { ready: false },
      },
      { spec: { failureDomain: 'd', controlPlane: false }, status: { ready: false } },
    ],
    [
      'VSphereFailureDomain',
      {
        spec: {
          region: area,
          zone: area,
          topology: { datacenter: 'd', networkConfigurations: [{ networkName: 'n', dhcp4: false }] },
        },
      },
      {
        spec: {
          region: area,
          zone: area,
          topology: { datacenter: 'd', networkConfigurations: [{ networkName: 'n', dhcp4: false }] },
        },
      },
    ],
  ];
  for (const [kind, older, newer] of pairs) {
    it(`turns a ${kind} both ways`, () => {
      assert.deepEqual(up(objectOf(v1beta1, kind, older)), objectOf(v1beta2, kind, newer));
      const converted = down(objectOf(v1beta2, kind, newer));
      assert.deepEqual({ ...converted, metadata }, objectOf(v1beta1, kind, older));
      const saved = converted.metadata.annotations?.[annotation];
      const isAnnotated = !/Zone|Domain/.test(kind);
      assert.deepEqual(
        saved && JSON.parse(saved),
        isAnnotated ? { apiVersion: v1beta2, kind, ...newer } : undefined,
      );
    });
  }

  const route = { to: 'default', via: '192.0.2.1', metric: 0 };
  const zeros: [title: string, kind: string, older: object, newer: object][] = [
    [
      'drops zero values and retired fields',
      'VSphereMachine',
      {
        spec: {
          template: 't',
          folder: '',
          cloneMode: '',
          numCPUs: 0,
          numCoresPerSocket: 0,
          memoryMiB: 0,
          tagIDs: [],
          customVMXKeys: {},
          providerID: '',
          failureDomain: 'z',
          namingStrategy: { template: '' },
          guestSoftPowerOffTimeout: '0s',
          network: {
            preferredAPIServerCidr: '10.0.0.0/8',
            devices: [{ networkName: 'n', dhcp6: false, gateway4: '', ipAddrs: [] }],
          },
        },
        status: { ready: false },
      },
      { spec: { template: 't', network: { devices: [{ networkName: 'n' }] } } },
    ],
    [
      'keeps zero values that mean something',
      'VSphereVM',
      {
        spec: {
          template: 't',
          nestedHV: false,
          additionalDisksGiB: [0, 5],
          network: {
            routes: [route],
            devices: [{ networkName: 'n', dhcp4Overrides: { useDNS: false, routeMetric: 0 } }],
          },
        },
      },
      {
        spec: {
          template: 't',
          nestedHV: false,
          additionalDisksGiB: [0, 5],
          network: {
            routes: [route],
            devices: [{ networkName: 'n', dhcp4Overrides: { useDNS: false, routeMetric: 0 } }],
          },
        },
      },
    ],
    [
      'drops the endpoint that Go clients write when there is none',
      'VSphereCluster',
      {
        spec: { server: 's', thumbprint: '', controlPlaneEndpoint: { host: '', port: 0 } },
        status: { failureDomains: {} },
      },
      { spec: { server: 's' } },
    ],
    [
      'cuts a timeout to whole seconds that fit',
      'VSphereVM',
      { spec: { ...clone, guestSoftPowerOffTimeout: '999999h' } },
      { spec: { ...clone, guestSoftPowerOffTimeoutSeconds: 2 ** 31 - 1 } },
    ],
    ['takes a fragment', 'VSphereVM', { spec: { network: {} } }, { spec: { network: {} } }],
  ];
  for (const [title, kind, older, newer] of zeros)
    it(title, () => assert.deepEqual(up(objectOf(v1beta1, kind, older)), objectOf(v1beta2, kind, newer)));

  describe('of an edit through v1beta1', () => {
    function edited(kind: string, content: object, edit: (older: any) => unknown): any {
      const older = down(objectOf(v1beta2, kind, content));
      edit(older);
      return up(older);
    }

    it("keeps an identity's trust", () => {
      const spec = { secretName: 'old', thumbprint: 'AA', caBundle: 'pem' };
      assert.deepEqual(
        edited('VSphereClusterIdentity', { spec }, (older) => (older.spec.secretName = 'new')),
        objectOf(v1beta2, 'VSphereClusterIdentity', { spec: { ...spec, secretName: 'new' } }),
      );
    });

    it('lets such a field go with its marker, as server-side apply removes it', () => {
      const spec = { secretName: 's', thumbprint: 'AA', caBundle: 'pem' };
      const object = edited('VSphereClusterIdentity', { spec }, ({ metadata: { annotations } }) => {
        delete annotations[Object.keys(annotations).find((name) => annotations[name] === 'spec.thumbprint')!];
      });
      assert.deepEqual(
        object,
        objectOf(v1beta2, 'VSphereClusterIdentity', { spec: { secretName: 's', caBundle: 'pem' } }),
      );
    });

    it("tells false and 0 from unset by Go CAPV's annotation alone", () => {
      const spec = { ...clone, numCoresPerSocket: 0, naming: { template: 'x' } };
      const saved = JSON.stringify({ spec, status: { initialization: { provisioned: false } } });
      const older = objectOf(v1beta1, 'VSphereMachine', {
        metadata: { ...metadata, annotations: { [annotation]: saved } },
        spec: { ...clone, namingStrategy: { template: 'x' } },
        status: { ready: false },
      });
      assert.deepEqual(up(older), objectOf(v1beta2, 'VSphereMachine', JSON.parse(saved)));
    });

    it('keeps an explicit false with its device, wherever that moves', () => {
      const devices = [
        { networkName: 'a', dhcp4: false },
        { networkName: 'b', dhcp6: false },
        { networkName: 'c', dhcp4: true },
      ];
      const { spec } = edited(
        'VSphereMachine',
        { spec: { template: 't', network: { devices } } },
        (older) => {
          older.spec.network.devices = [
            { networkName: 'a', mtu: 9000 },
            { networkName: 'c' },
            { networkName: 'b' },
          ];
        },
      );
      assert.deepEqual(spec.network.devices, [
        { networkName: 'a', dhcp4: false, mtu: 9000 },
        { networkName: 'c' },
        { networkName: 'b', dhcp6: false },
      ]);
    });

    it("does not take v1beta1's default for an edit", () => {
      const content = { spec: { template: { spec: clone } } };
      const withMode = (mode: string) =>
        edited('VSphereMachineTemplate', content, (older) => (older.spec.template.spec.powerOffMode = mode))
          .spec.template.spec;
      assert.deepEqual(withMode('hard'), clone);
      assert.deepEqual(withMode('soft'), { ...clone, powerOffMode: 'soft' });
    });

    it('keeps any field that v1beta2 gains, also on a kind that is not annotated otherwise', () => {
      const known = convertibleKind('VSphereFailureDomain');
      const status = z.object({ capacity: z.record(z.string(), z.string()) }).optional();
      const kind = { ...known, v1beta2: known.v1beta2.extend({ status }) };
      const spec = { region: area, zone: area, topology: { datacenter: 'd' } };
      const object = objectOf(v1beta2, 'VSphereFailureDomain', { spec, status: { capacity: { cpu: '2' } } });
      const older: any = toV1beta1(kind, object);
      assert.equal(older.status, undefined);
      older.spec.topology.datacenter = 'e';
      assert.deepEqual(toV1beta2(kind, older), {
        ...object,
        spec: { ...spec, topology: { datacenter: 'e' } },
      });
    });

    for (const saved of ['null', '[]', '{"spec":7}', '{"spec":{"secretName":"s","caBundle":5,"other":1}}']) {
      it(`takes nothing invalid from the annotation ${saved}`, () => {
        assert.deepEqual(
          edited(
            'VSphereClusterIdentity',
            { spec: { secretName: 's', caBundle: 'pem' } },
            (older) => (older.metadata.annotations[annotation] = saved),
          ),
          objectOf(v1beta2, 'VSphereClusterIdentity', { spec: { secretName: 's' } }),
        );
      });
    }
  });

  const template = (guestSoftPowerOffTimeout: string) =>
    objectOf(v1beta1, 'VSphereMachineTemplate', {
      spec: { template: { spec: { guestSoftPowerOffTimeout } } },
    });
  for (const [object, message] of [
    [template('soon'), /^Error: spec\.template\.spec\.guestSoftPowerOffTimeout: "soon" .* like 90s/],
    [template('-5m'), /"-5m" is not a duration of zero or more/],
    [{ ...template('5m'), metadata: { annotations: { [annotation]: '{' } } }, /is not JSON: remove it/],
    [objectOf(v1beta1, 'Pod', {}), /"Pod" is not one of/],
    [objectOf('infrastructure.cluster.x-k8s.io/v1alpha4', 'VSphereVM', {}), /only .* are served/],
  ] as const) {
    it(`refuses with ${message.source}`, () => assert.throws(() => up(object), message));
  }
});
