import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createCluster, createMachine } from '../../../hack/sandbox/fixtures.ts';
import { answersOk } from '../../../hack/sandbox/health.ts';
import { freePort, startProcess, waitFor } from '../../../hack/sandbox/processes.ts';
import { executables } from '../../../hack/sandbox/tools.ts';
import { createZone } from '../../../hack/sandbox/zones.ts';
import { configDirectory } from '../../../pkg/components/provider.ts';
import { useWorkspace, type World } from './support.ts';

interface Query {
  expr: string;
  legendFormat?: string;
}

const { panels } = JSON.parse(readFileSync(join(configDirectory(), 'grafana/dashboard.json'), 'utf8'));

export function dashboardTests(world: World) {
  const workspace = useWorkspace();

  /** Scrapes the manager with the labels that the PodMonitor gives. Returns the URL of the query API. */
  async function startPrometheus(): Promise<string> {
    const address = `127.0.0.1:${await freePort()}`;
    const labels = { namespace: 'capv-system', pod: 'manager' };
    const static_configs = [{ targets: [new URL(world.manager.metricsUrl).host], labels }];
    const config = { scrape_configs: [{ job_name: 'capv-ts', scrape_interval: '1s', static_configs }] };
    const prometheus = await startProcess({
      name: 'Prometheus',
      command: 'prometheus',
      args: [
        `--config.file=${workspace().write('prometheus.yaml', JSON.stringify(config))}`,
        `--storage.tsdb.path=${workspace().path('data')}`,
        `--web.listen-address=${address}`,
      ],
      logPath: workspace().path('prometheus.log'),
      ready: () => answersOk(`http://${address}/-/ready`),
    });
    workspace().onClose(() => prometheus.stop());
    return `http://${address}/api/v1/query`;
  }

  /** Says why a panel would show nothing, or a blank in its legend. */
  async function faultOf(api: string, { expr, legendFormat = '' }: Query): Promise<string | undefined> {
    const body = new URLSearchParams({ query: expr.replaceAll('$__rate_interval', '5m') });
    const { error, data }: any = await (await fetch(api, { method: 'POST', body })).json();
    if (error) return 'refused';
    const series = data.result.filter(({ value }: any) => value[1] !== 'NaN');
    if (series.length === 0) return 'empty';
    const grouped = [...expr.matchAll(/by \((.*?)\)/g)].slice(0, 1).flatMap((match) => match[1]!.split(', '));
    const shown = [...legendFormat.matchAll(/\{\{(\w+)\}\}/g)].map((match) => match[1]!);
    // A quantile uses up `le`, and an outer sum the labels of an inner one.
    const kept = expr.startsWith('sum(') ? [] : grouped.filter((label) => label !== 'le');
    const lacking = [...kept, ...shown].find((label) => series.some(({ metric }: any) => !metric[label]));
    return lacking && `no label ${lacking}`;
  }

  it("has only queries that Prometheus answers from a running manager's metrics", async function () {
    if (executables('prometheus').length === 0 && !process.env.CI) {
      console.warn('Skipped: there is no prometheus on PATH');
      this.skip();
    }
    const flags = ['--leader-elect=true', '--orphan-scan-period=1s'];
    const [api] = await Promise.all([startPrometheus(), world.manager.restart({ flags })]);
    const cluster = await createCluster(world);
    await createZone(world, 'charted');
    await createMachine(world, cluster, { bootstrap: false });
    // A rate needs a sample from before the machine is provisioned.
    const count = { expr: 'capv_machine_provision_duration_seconds_count' };
    await waitFor('the first scrape of the leader', async () => !(await faultOf(api, count)));
    const machine = await world.provision(cluster, { controlPlane: true });
    await world.simulator.takeSnapshot(machine.name, 'by hand');

    const queries: Query[] = panels.flatMap(({ targets }: any) => targets);
    assert.ok(queries.length >= panels.length && panels.length > 0);
    const allAnswered = async () => {
      const faults = await Promise.all(queries.map(async (query) => [query.expr, await faultOf(api, query)]));
      assert.deepEqual(
        faults.filter(([, fault]) => fault),
        [],
      );
      return true;
    };
    await waitFor('an answer to every query', allAnswered, 60_000, 1000);

    for (const [query, fault] of [
      [{ expr: 'sum(capv_machine)' }, 'empty'],
      [{ expr: 'sum(capv_machines{state="Ready"})' }, 'empty'],
      [{ expr: 'sum by (zone) (capv_machines)' }, 'no label zone'],
      [{ expr: 'sum(capv_machines)', legendFormat: '{{state}}' }, 'no label state'],
      [{ expr: 'sum(capv_machines' }, 'refused'],
    ] as const)
      assert.equal(await faultOf(api, query), fault);
  });
}
