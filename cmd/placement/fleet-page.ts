// A grid of clusters against hosts shows the fleet at a glance, and each cluster's own view opens below it.
import { chunk } from 'es-toolkit/array';
import { sum } from 'es-toolkit/math';
import { type Fleet, isMachineRunning, type TopologyHost } from '../../pkg/placement/topology/model.ts';
import { type ClusterSummary, type Overview, overviewOf } from '../../pkg/placement/topology/overview.ts';
import { isAtRisk } from '../../pkg/placement/topology/quorum.ts';
import { counted } from '../common/output.ts';
import { html, type Markup } from './html.ts';
import { clusterView, page } from './topology-page.ts';
import { conclusionOf, freeMemoryOf, runningOf, someOf, usedPercentOf } from './wording.ts';

interface Row extends ClusterSummary {
  anchor: string;
}

interface Columns {
  title: string;
  hosts: TopologyHost[];
}

/** This many hosts fit a laptop's screen beside the clusters' names. */
const maxColumns = 40;

export function fleetPage(fleet: Fleet): string {
  const { clusters, sites } = overviewOf(fleet);
  const rows = clusters.map((each, index) => ({ ...each, anchor: `cluster-${index + 1}` }));
  const grids = gridsOf(sites);
  const machines = sum(rows.map(({ topology }) => topology.machines.length));
  const hosts = grids.flat().flatMap((each) => each.hosts);
  return page(
    `Topology of ${counted(rows.length, 'cluster')}`,
    html`<header>
        <h1>
          ${counted(rows.length, 'cluster')}
          <small
            >with ${counted(machines, 'machine')} and ${counted(hosts.length, 'host')}, at
            ${fleet.time}</small
          >
        </h1>
        <p>
          Each cell counts a cluster's machines on a host:
          <span class="key">only workers</span>
          <span class="key plane">with control plane</span>
          <span class="key broken">in a violation!</span>
        </p>
      </header>
      <main>
        ${findings(rows, hosts)} ${grids.map((columns) => grid(columns, rows))}
        <h2>Machines and rules</h2>
        ${rows.map(details)}
      </main>`,
  );
}

function findingsOf({ topology, quorum, violations }: Row): string[] {
  if (topology.warnings.length > 0) return topology.warnings.map((warning) => `Incomplete: ${warning}`);
  const idle = topology.machines.filter((each) => !isMachineRunning(each) && each.state !== 'Pending');
  return [
    ...(isAtRisk(quorum) ? [conclusionOf(quorum)] : []),
    ...violations.map(({ message, machines }) => `${message}: ${someOf(machines)}`),
    ...(idle.length > 0
      ? [`Not running: ${someOf(idle.map(({ name, state }) => `${name} (${state.toLowerCase()})`))}`]
      : []),
  ];
}

function findings(rows: Row[], hosts: TopologyHost[]): Markup | false {
  const items = [
    ...hosts.flatMap(({ name, unusable }) => (unusable ? html`<li>Host ${name} is ${unusable}.</li>` : [])),
    ...rows.flatMap((row) =>
      findingsOf(row).map((text) => html`<li><a href="#${row.anchor}">${row.name}</a>: ${text}</li>`),
    ),
  ];
  return (
    items.length > 0 &&
    html`<section class="findings">
      <h2>${counted(items.length, 'finding')}</h2>
      <ol>
        ${items}
      </ol>
    </section>`
  );
}

/** Keeps the hosts of an area together, and starts another grid when one is full. */
function gridsOf(sites: Overview['sites']): Columns[][] {
  const all = sites.flatMap((site) =>
    site.areas.flatMap(({ title, computeCluster, hosts }) =>
      chunk(hosts, maxColumns).map((some) => ({
        title: `${site.title ? `${site.title}: ` : ''}${title} in ${computeCluster}`,
        hosts: some.map(({ host }) => host),
      })),
    ),
  );
  const grids: Columns[][] = [];
  for (const columns of all) {
    const last = grids.at(-1);
    if (last && sum([...last, columns].map(({ hosts }) => hosts.length)) <= maxColumns) last.push(columns);
    else grids.push([columns]);
  }
  return grids;
}

function grid(columns: Columns[], all: Row[]): Markup {
  const eachHost = (cellOf: (host: TopologyHost, edge: string) => Markup): Markup[] =>
    columns.flatMap(({ hosts }) => hosts.map((host, index) => cellOf(host, index === 0 ? 'first' : '')));
  const rows = all.filter(({ machinesOn }) =>
    columns.some(({ hosts }) => hosts.some(({ id }) => machinesOn.has(id))),
  );
  const total = (title: string, valueOf: (host: TopologyHost) => number): Markup =>
    html`<tr>
      <th scope="row">${title}</th>
      ${eachHost((host, edge) => html`<td class="cell ${edge}">${valueOf(host)}</td>`)}
    </tr>`;
  return html`<div class="scroll">
    <table class="matrix">
      <thead>
        <tr>
          <th scope="col" rowspan="2">Cluster</th>
          ${columns.map(({ title, hosts }) => html`<th class="group" colspan="${hosts.length}">${title}</th>`)}
        </tr>
        <tr>
          ${eachHost(
            (host, edge) =>
              html`<th
                scope="col"
                class="column ${edge} ${host.unusable && 'bad'}"
                title="${host.unusable ?? freeMemoryOf(host)}"
              >
                <span>${host.name}</span>
              </th>`,
          )}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (row) =>
            html`<tr>
              <th scope="row"><a href="#${row.anchor}">${row.name}</a></th>
              ${eachHost((host, edge) => cell(row, host, edge))}
            </tr>`,
        )}
      </tbody>
      <tfoot>
        ${total('Machines', ({ id }) => sum(rows.map(({ machinesOn }) => machinesOn.get(id)?.length ?? 0)))}
        ${total('Memory in use, %', usedPercentOf)}
      </tfoot>
    </table>
  </div>`;
}

function cell({ machinesOn, violations }: Row, host: TopologyHost, edge: string): Markup {
  const machines = machinesOn.get(host.id);
  if (!machines) return html`<td class="cell ${edge}"></td>`;
  const names = machines.map(({ name }) => name);
  const isBroken = violations.some((each) => each.machines.some((name) => names.includes(name)));
  const kind = isBroken ? 'broken' : machines.some(({ controlPlane }) => controlPlane) ? 'plane' : 'workers';
  return html`<td class="cell ${edge} ${kind}" title="${host.name}: ${names.join(', ')}">
    ${machines.length}${isBroken && '!'}
  </td>`;
}

function details(row: Row): Markup {
  const { name, anchor, topology } = row;
  const count = findingsOf(row).length;
  return html`<details>
    <summary>
      <strong>${name}</strong>
      <span class="muted"
        >${runningOf(topology, true)} control plane and ${runningOf(topology, false)} workers running</span
      >
      ${count > 0 && html`<span class="bad">${counted(count, 'finding')}</span>`}
    </summary>
    <div id="${anchor}">${clusterView(topology, `${anchor}-violation`, { emptyHosts: false })}</div>
  </details>`;
}
