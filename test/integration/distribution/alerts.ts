import assert from 'node:assert/strict';
import { parseAllDocuments, stringify } from 'yaml';
import { createCluster, createMachine } from '../../../hack/sandbox/fixtures.ts';
import { run, waitFor } from '../../../hack/sandbox/processes.ts';
import { executables } from '../../../hack/sandbox/tools.ts';
import { renderOpenShiftMonitoring } from '../../../pkg/components/openshift.ts';
import { renderComponents, renderMonitoring } from '../../../pkg/components/provider.ts';
import { send } from '../../unit/pkg/kube/support.ts';
import { stories } from './alert-stories.ts';
import { useWorkspace, type World } from './support.ts';

interface Rule {
  alert: string;
  expr: string;
  annotations: { summary: string; runbook: string };
}

const objectsIn = (text: string): any[] => parseAllDocuments(text).map((document) => document.toJS());
const ofKind = (text: string, wanted: string) => objectsIn(text).find(({ kind }) => kind === wanted);
const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);

/** What a rule names that the scrape lacks. Each rule reads one metric, and picks it by job. */
function missingFrom(scrape: string, { expr, annotations }: Rule): string[] {
  const [metric, ...others] = captures(expr, /(\w+)\{job="capv-ts"/g);
  assert.ok(metric && others.length === 0, expr);
  const series = captures(scrape, new RegExp(`^${metric}(\\{.*\\}| )`, 'gm')).join();
  if (!series) return [metric];
  const own = captures(series, /(\w+)="/g).map((name) => (name === 'namespace' ? `exported_${name}` : name));
  const labels = [
    ...captures(expr, /(\w+)(?:!=|=~|!~|=)"/g),
    ...captures(expr, /by \((.*?)\)/g).flatMap((list) => list.split(', ')),
    ...captures(annotations.summary, /\$labels\.(\w+)/g),
  ];
  const pairs = captures(expr, /, (\w+!?="\w+")/g).map((matcher) => matcher.replace('!', ''));
  return [
    ...labels.filter((label) => !['job', 'pod', ...own].includes(label)),
    ...pairs.filter((pair) => !series.includes(pair)),
  ];
}

export function alertTests(world: World) {
  const workspace = useWorkspace();
  const { spec: ruleFile } = ofKind(renderMonitoring(), 'PrometheusRule');
  const rules: Rule[] = ruleFile.groups.flatMap((group: any) => group.rules);
  const { spec: monitor } = ofKind(renderMonitoring(), 'PodMonitor');

  it("finds the Deployment's pods, port and certificate", () => {
    const [{ port, tlsConfig, authorization }] = monitor.podMetricsEndpoints;
    const { template } = ofKind(renderComponents(), 'Deployment').spec;
    const { secretName, dnsNames } = ofKind(renderComponents(), 'Certificate').spec;
    assert.deepEqual(monitor.selector.matchLabels, template.metadata.labels);
    assert.ok(template.spec.containers[0].ports.some(({ name }: any) => name === port));
    assert.equal(tlsConfig.ca.secret.name, secretName);
    assert.ok(dnsNames.includes(tlsConfig.serverName));
    assert.equal(authorization.credentials.name, ofKind(renderMonitoring(), 'Secret').metadata.name);
    assert.deepEqual(
      ofKind(renderOpenShiftMonitoring(), 'PodMonitor').spec.podMetricsEndpoints[0].tlsConfig,
      {
        ...tlsConfig,
        ca: { configMap: { name: 'openshift-service-ca.crt', key: 'service-ca.crt' } },
      },
    );
  });

  it('lets its account, and no other, read every metric and label that the alerts use', async () => {
    const { controlPlane, manager, kubectl } = world;
    const items = objectsIn(renderMonitoring()).filter(
      ({ apiVersion }) => !apiVersion.startsWith('monitoring.'),
    );
    await kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    await manager.restart({
      flags: ['--insecure-diagnostics=false', '--leader-elect=true', '--orphan-scan-period=1s'],
    });
    const cluster = await createCluster(world);
    await world.provision(cluster, { controlPlane: true });
    await createMachine(world, cluster, { bootstrap: false });

    const scrape = (token: string) =>
      send(manager.metricsUrl.replace('http:', 'https:'), {
        ca: controlPlane.authority.cert,
        headers: { authorization: `Bearer ${token}` },
      });
    const { annotations, namespace } = ofKind(renderMonitoring(), 'Secret').metadata;
    const token = await controlPlane.tokenFor(namespace, annotations['kubernetes.io/service-account.name']);
    assert.equal((await scrape('')).code, 401);
    assert.equal((await scrape(await controlPlane.tokenFor(namespace, 'capv-manager'))).code, 403);
    const metrics = await waitFor('every metric', async () => {
      const { text } = await scrape(token);
      assert.deepEqual(
        rules.flatMap((rule) => missingFrom(text, rule)),
        [],
      );
      return text;
    });

    const annotated = { alert: '', annotations: { summary: '{{ $labels.site }}', runbook: '' } };
    for (const [expr, missing] of [
      ['capv_vcenter_connection{job="capv-ts"}', ['capv_vcenter_connection']],
      [
        'sum by (host) (capv_vcenter_connections{job="capv-ts", state!="up"})',
        ['host', 'site', 'state="up"'],
      ],
    ] as const)
      assert.deepEqual(missingFrom(metrics, { ...annotated, expr }), missing);
  });

  it('has alerts that promtool accepts, and that fire when they should and not before', async function () {
    const command = 'promtool';
    if (executables(command).length === 0 && !process.env.CI) {
      console.warn('Skipped: there is no promtool on PATH');
      this.skip();
    }
    const cwd = workspace().directory;
    workspace().write('rules.yaml', stringify(ruleFile));
    await run({ command, args: ['check', 'rules', 'rules.yaml'], cwd });

    const tests = Object.entries(stories).map(
      ([alertname, { series, quietAt, firesAt, labels, summary }]) => {
        const rule = rules.find(({ alert }) => alert === alertname)!;
        assert.ok(rule.annotations.runbook);
        const fired = {
          exp_labels: labels,
          exp_annotations: { ...rule.annotations, ...(summary && { summary }) },
        };
        return {
          interval: '1m',
          input_series: Object.entries(series).map(([name, values]) => ({ series: name, values })),
          alert_rule_test: [
            ...quietAt.map((eval_time) => ({ alertname, eval_time, exp_alerts: [] })),
            { alertname, eval_time: firesAt, exp_alerts: [fired] },
          ],
        };
      },
    );
    assert.deepEqual(
      Object.keys(stories),
      rules.map(({ alert }) => alert),
    );
    workspace().write('tests.yaml', stringify({ rule_files: ['rules.yaml'], tests }));
    await run({ command, args: ['test', 'rules', 'tests.yaml'], cwd });
  });
}
