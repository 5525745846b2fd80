import assert from 'node:assert/strict';
import { type InstallConfig, readInstallConfig } from '../../../../../pkg/openshift/install/config.ts';
import type { Installation } from '../../../../../pkg/openshift/install/installation.ts';

export const PASSWORD = 'p<a>ss ${WORD}: #1';

export function domain(name: string, { topology, ...rest }: Record<string, unknown> = {}) {
  const usual = { datacenter: 'dc', computeCluster: `/dc/host/${name}`, datastore: '/dc/datastore/ds' };
  return {
    name,
    region: 'north',
    zone: `zone-${name}`,
    server: 'vc.example.com',
    topology: { ...usual, networks: ['nodes'], ...(topology as object) },
    ...rest,
  };
}

export function vcenter(server = 'vc.example.com') {
  return { server, user: 'admin', password: PASSWORD, datacenters: ['dc'] };
}

export function host(role: string, last: number, failureDomain?: string) {
  const networkDevice = { ipAddrs: [`192.0.2.${last}/24`], gateway: '192.0.2.1', nameservers: ['192.0.2.2'] };
  return { role, failureDomain, networkDevice };
}

/** An install-config.yaml with the zones a, b and c. Both arguments replace fields. */
export function written(vsphere: object = {}, top: object = {}) {
  const usual = { vcenters: [vcenter()], failureDomains: ['a', 'b', 'c'].map((name) => domain(name)) };
  return {
    apiVersion: 'v1',
    baseDomain: 'example.com',
    metadata: { name: 'ocp' },
    pullSecret: '{"auths":{"registry.example.com":{"auth":"cHVsbA=="}}}',
    platform: { vsphere: { ...usual, ...vsphere } },
    ...top,
  };
}

export function configOf(given: object): InstallConfig {
  const { value, errors } = readInstallConfig(given);
  assert.deepEqual(errors, []);
  return value!;
}

export function installationOf(given: object): Installation {
  const places = { namespace: 'clusters', managerNamespace: 'capv-system' };
  return { config: configOf(given), infraId: 'ocp-1', ...places, trusts: {}, templateNaming: 'domain' };
}

/** With files below /opt/openshift, as the installer encodes them. */
export function bootstrapIgnition(files: Record<string, string | object>): string {
  const entries = Object.entries(files).map(([name, content]) => {
    const data = Buffer.from(typeof content === 'string' ? content : JSON.stringify(content));
    const source = `data:text/plain;charset=utf-8;base64,${data.toString('base64')}`;
    return { path: `/opt/openshift/${name}`, contents: { source } };
  });
  return JSON.stringify({ ignition: { version: '3.2.0' }, storage: { files: entries } });
}

export function mapiObject(kind: string, name: string, role: string, template?: string) {
  return {
    apiVersion: 'machine.openshift.io/v1beta1',
    kind,
    metadata: { name, labels: { 'machine.openshift.io/cluster-api-machine-role': role } },
    spec: { providerSpec: { value: { template } } },
  };
}
