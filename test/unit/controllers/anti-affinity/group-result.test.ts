import assert from 'node:assert/strict';
import { clearanceOf, groupResultOf } from '../../../../controllers/anti-affinity/group-result.ts';
import { antiAffinityReportOf } from '../../../../controllers/anti-affinity/status.ts';
import type { MechanismRecord } from '../../../../pkg/rules/mechanism.ts';
import type { GroupPlan } from '../../../../pkg/rules/plan.ts';
import { clusterGroupOf, type ClusterGroupOptions, pinned, ruleOf } from '../../pkg/rules/support.ts';

describe('the power-on of a stopped VM', () => {
  const failure = { reason: 'TaskFailed', message: 'no' };
  const required: ClusterGroupOptions = { policy: { mode: 'Required' } };
  const tied = { ...required, rules: [ruleOf('r', 'a b', { kind: 'affinity' })] };
  type State = Partial<GroupPlan<MechanismRecord>> & { failure?: typeof failure };
  const cases: [title: string, members: string, ClusterGroupOptions, State, expected: string | undefined][] =
    [
      ['under Preferred waits for an edit', 'a@h1 b@h2-', {}, { isInStep: false }, undefined],
      [
        'under Preferred does not wait for one that fails',
        'a@h1 b@h2-',
        {},
        { isInStep: false, failure },
        'admitted',
      ],
      ['under Preferred needs no host of its own', 'a@h1 b@h1-', { hosts: 'h1' }, {}, 'admitted'],
      ['under Required goes ahead once the rule stands', 'a@h1 b@h1-', required, {}, 'admitted'],
      ['under Required waits for an edit', 'a@h1 b@h2-', required, { isInStep: false }, undefined],
      [
        'under Required waits when it fails',
        'a@h1 b@h2-',
        required,
        { isInStep: false, failure },
        'WaitingForAntiAffinity',
      ],
      ['under Required ignores a failed clean-up', 'a@h1 b@h2-', required, { failure }, 'admitted'],
      [
        'under Required needs the mechanism asked for',
        'a@h1 b@h2-',
        required,
        { isFallback: true },
        'WaitingForAntiAffinity',
      ],
      [
        'under Required waits while a rule ties it to a peer',
        'a@h1 b@h2-',
        tied,
        {},
        'WaitingForAntiAffinity',
      ],
      [
        'under Required does not trust a module to move it',
        'a@h1 b@h1-',
        required,
        { mechanism: 'ClusterModule' },
        'WaitingForHost',
      ],
      [
        'under Required waits while its host is down',
        'a@h1 b@h2-',
        { ...required, hosts: 'h1 h2-' },
        {},
        'WaitingForHost',
      ],
    ];
  for (const [title, members, options, { failure: failed, ...state }, expected] of cases) {
    it(title, () => {
      const plan: GroupPlan<MechanismRecord> = {
        mechanism: 'DRSRule',
        why: '',
        isFallback: false,
        wanted: [],
        isInStep: true,
        stale: [],
        ...state,
      };
      const outcome = { plan, isSettled: plan.isInStep, failure: failed };
      const verdict = clearanceOf(clusterGroupOf(members, options), outcome, new Set()).get('b');
      assert.equal(typeof verdict === 'object' ? verdict.reason : verdict, expected);
    });
  }
});

describe('the conditions of anti-affinity', () => {
  const placement: any = {
    kind: 'VSpherePlacement',
    spec: { clusterName: 'c', machineSelector: {}, antiAffinity: {} },
  };
  const resultOf = (members: string, options: ClusterGroupOptions, plan: object = { mechanism: 'DRSRule' }) =>
    groupResultOf(
      clusterGroupOf(members, options),
      { plan: { why: '', ...plan } } as any,
      { name: 'pool', server: 's' },
      [],
    );
  const said = (owner: any, findings: any[], hasGoModules = false) =>
    antiAffinityReportOf({ vms: [], hasGoModules } as any, owner, findings, []).conditions.map(
      ({ type, status, reason }) => `${type} ${status} ${reason}`,
    );

  const two = { hosts: 'h1 h2' };
  // prettier-ignore
  const cases: [title: string, members: string, ClusterGroupOptions, expected: string][] = [
    ['a host each', 'a@h1 b@h2', two, 'True Satisfied'],
    ['more machines than hosts, evenly', 'a@h1 b@h1 c@h2', two, 'True SpreadEvenly'],
    ['one more that has yet to start', 'a@h1 b@h2 c@h1-', two, 'True SpreadEvenly'],
    ['more machines than hosts, unevenly', 'a@h1 b@h1 c@h1 d@h2', two, 'False HostShared'],
    ['no host above its share, but one empty', 'a@h1 b@h1 c@h2 d@h2', {}, 'False HostShared'],
    ['a spare host', 'a@h1 b@h1 c@h2', {}, 'False HostShared'],
    ['a single host', 'a@h1 b@h1', { hosts: 'h1' }, 'False NotEnoughHosts'],
    ['a host that has yet to be emptied', 'a@h1 b@h2 c@h3', { hosts: 'h1 h2 h3-' }, 'False NotEnoughHosts'],
    ['Required', 'a@h1 b@h1 c@h2', { ...two, policy: { mode: 'Required' } }, 'False NotEnoughHosts'],
    ['a control plane on too few hosts', 'a@h1! b@h1! c@h2!', two, 'False NotEnoughHosts'],
    ['a control plane that shares needlessly', 'a@h1! b@h1! c@h2', two, 'False HostShared'],
    ['a control plane apart, among workers', 'a@h1! b@h2! c@h2', two, 'True SpreadEvenly'],
    ['a host that a must rule bars', 'a@h1 b@h1 c@h2', pinned('a b c', 'h1 h2'), 'True SpreadEvenly'],
    ['an empty host that a should rule bars', 'a@h1 b@h1 c@h2', pinned('a b c', 'h1 h2', false), 'False HostShared'],
    ['a busier site', 'a@h1 b@h1 c@h1 d@h2', { ...two, ...pinned('a b c', 'h1', false) }, 'True SpreadEvenly'],
  ];
  for (const [title, members, options, expected] of cases)
    it(`with ${title}: ${expected}`, () =>
      assert.deepEqual(said(placement, [resultOf(members, options)]), [`AntiAffinitySatisfied ${expected}`]));

  it('say how many machines of an even pool fail together, and count no violation', () => {
    const { status, sharing } = resultOf('a@h1 b@h1 c@h1 d@h2 e@h2', two);
    assert.match(sharing?.message ?? '', /5 machines in C1, which has 2 usable hosts.* stops up to 3/);
    assert.equal(status?.violations, undefined);
  });

  it('are absent while there is no VM, or no module', () => {
    const cluster = { kind: 'VSphereCluster', spec: {} };
    const module = { mechanism: 'ClusterModule', held: { object: 'id', vms: ['a'] } };
    assert.deepEqual(said(placement, []), []);
    assert.deepEqual(said(cluster, [], true), []);
    assert.deepEqual(said(cluster, [resultOf('a@h1', {})], true), ['AntiAffinitySatisfied True Satisfied']);
    assert.ok(said(cluster, [resultOf('a@h1', {}, module)], true).includes('ClusterModulesReady True Ready'));
  });
});
