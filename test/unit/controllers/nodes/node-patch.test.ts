import assert from 'node:assert/strict';
import { nodePatch } from '../../../../controllers/nodes/node-patch.ts';

describe('nodePatch', () => {
  const cordon = {
    key: 'node.kubernetes.io/unschedulable',
    effect: 'NoSchedule' as const,
    timeAdded: 'then',
  };
  const infra = { key: 'infra', effect: 'NoSchedule' as const };
  const node = {
    metadata: {
      name: 'n',
      resourceVersion: '7',
      labels: { role: '', tier: 'a' },
      annotations: { note: 'x' },
    },
    spec: { taints: [cordon, infra] },
  };

  it('asks for nothing when the Node has it all, and more', () => {
    const wanted = { labels: { role: '' }, annotations: { note: 'x' }, taints: [{ ...infra, value: '' }] };
    assert.equal(nodePatch(node, wanted), undefined);
  });

  it("changes what differs, keeps others' taints, and fails on a Node that has changed since", () => {
    const taints = [
      { ...infra, value: 'v' },
      { ...infra, effect: 'NoExecute' as const },
    ];
    assert.deepEqual(nodePatch(node, { labels: { role: '', tier: 'b', empty: '' }, taints }), {
      metadata: { resourceVersion: '7', labels: { tier: 'b', empty: '' }, annotations: undefined },
      spec: { taints: [cordon, ...taints] },
    });
  });
});
