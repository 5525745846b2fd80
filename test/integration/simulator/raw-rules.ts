import assert from 'node:assert/strict';
import type { Simulator } from '../../../hack/sandbox/simulator.ts';
import type { ClusterConfig, SimulatedGroup, SimulatedRule } from '../../../hack/sandbox/simulator/drs.ts';
import { faultOf, RawClient, ref, text, texts } from './raw-client.ts';

const RULE_KINDS: Readonly<Record<string, SimulatedRule['kind']>> = {
  ClusterAntiAffinityRuleSpec: 'antiAffinity',
  ClusterAffinityRuleSpec: 'affinity',
  ClusterVmHostRuleInfo: 'vmHost',
};

const GROUP_ELEMENTS = {
  vmGroup: 'vmGroupName',
  hostGroup: 'affineHostGroupName',
  avoidsHostGroup: 'antiAffineHostGroupName',
};

export interface RawClusterConfig extends ClusterConfig {
  /** The XML of all else in `configurationEx`, to compare before and after. */
  readonly otherSettings: string;
}

/** Reads a cluster's rules and groups by hand-written SOAP, in a session of its own that the call counts include. */
export async function readClusterBySoap(
  simulator: Simulator,
  path = `/DC0/host/${simulator.inventory.cluster}`,
): Promise<RawClusterConfig> {
  const client = new RawClient(simulator);
  try {
    assert.equal(faultOf(await client.login()), undefined);
    const xml = await client.read(await client.find(path), 'configurationEx');
    const config = {
      rules: await Promise.all(elements(xml, 'rule').map((rule) => ruleOf(client, rule))),
      groups: await Promise.all(elements(xml, 'group').map((group) => groupOf(client, group))),
      otherSettings: xml.replaceAll(/<(rule|group) .*?<\/\1>/gs, ''),
    };
    await client.call('Logout', ref('SessionManager', 'SessionManager'));
    return config;
  } finally {
    await client.close();
  }
}

interface Element {
  readonly type: string;
  readonly xml: string;
}

function elements(xml: string, name: string): Element[] {
  const pattern = new RegExp(`<${name} [^>]*type="(\\w+)"[^>]*>(.*?)</${name}>`, 'gs');
  return Array.from(xml.matchAll(pattern), ([, type = '', inner = '']) => ({ type, xml: inner }));
}

async function memberNames(client: RawClient, xml: string): Promise<string[]> {
  const members = [...elements(xml, 'vm'), ...elements(xml, 'host')].map((each) => ref(each.type, each.xml));
  const replies = await Promise.all(members.map((member) => client.read(member, 'name')));
  return replies.map((reply) => text(reply, 'val')).toSorted();
}

async function ruleOf(client: RawClient, { type, xml }: Element): Promise<SimulatedRule> {
  const groups = Object.entries(GROUP_ELEMENTS).flatMap(([field, element]) =>
    texts(xml, element).map((name) => [field, name] as const),
  );
  return {
    key: Number(text(xml, 'key')),
    uuid: text(xml, 'ruleUuid'),
    name: text(xml, 'name'),
    kind: RULE_KINDS[type] ?? assert.fail(`unknown type of rule ${type}`),
    enabled: text(xml, 'enabled') === 'true',
    mandatory: texts(xml, 'mandatory')[0] === 'true',
    vms: await memberNames(client, xml),
    ...Object.fromEntries(groups),
  };
}

async function groupOf(client: RawClient, { type, xml }: Element): Promise<SimulatedGroup> {
  const kind = type === 'ClusterHostGroup' ? 'host' : 'vm';
  return { name: text(xml, 'name'), kind, members: await memberNames(client, xml) };
}
