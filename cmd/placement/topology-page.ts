// The page is one file with no script, and its content security policy forbids every request.
import { type ClusterTopology, clusterNameOf } from '../../pkg/placement/topology/model.ts';
import { isAtRisk, quorumOf } from '../../pkg/placement/topology/quorum.ts';
import {
  type AreaNode,
  type HostNode,
  type MachineNode,
  type TopologyTree,
  treeOf,
} from '../../pkg/placement/topology/tree.ts';
import { counted } from '../common/output.ts';
import { html, type Markup } from './html.ts';
import { topologyStyle } from './topology-style.ts';
import { conclusionOf, effectOf, freeMemoryOf, roleAndSizeOf, someOf, usedPercentOf } from './wording.ts';

export function page(title: string, body: Markup): string {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title}</title>
        ${topologyStyle}
      </head>
      <body>
        ${body}
      </body>
    </html> `.text;
}

export function topologyPage(topology: ClusterTopology): string {
  return page(
    `Topology of ${clusterNameOf(topology)}`,
    html`${header(topology)}
      <main>${clusterView(topology, 'violation')}</main>`,
  );
}

/** The ids of the violations start with `anchor`, so that a page can hold several clusters. */
export function clusterView(topology: ClusterTopology, anchor: string, { emptyHosts = true } = {}): Markup {
  const { sites, hostless, violations } = treeOf(topology, { emptyHosts });
  return html`${violationList(violations, topology.warnings, anchor)}
    <div class="sites">
      ${sites.map((each) => site(each, anchor))}
      ${
        hostless.length > 0 &&
        html`<section class="hostless">
          <h2>On no host</h2>
          <ul class="hosts">
            ${hostless.map((each) => machine(each, anchor))}
          </ul>
        </section>`
      }
    </div>
    ${rules(topology)}`;
}

function header(topology: ClusterTopology): Markup {
  const { namespace, cluster, time, machines, hosts } = topology;
  const quorum = quorumOf(topology);
  const controlPlane = machines.filter((each) => each.controlPlane).length;
  return html`<header>
    <h1>${cluster} <small>in ${namespace}, at ${time}</small></h1>
    <p>
      <span class="key plane">${controlPlane} control plane</span>
      <span class="key">${counted(machines.length - controlPlane, 'worker')}</span>
      ${counted(hosts.length, 'host')}.
      <strong class="${isAtRisk(quorum) ? 'bad' : quorum.etcdMembers > 0 && 'good'}"
        >${conclusionOf(quorum)}</strong
      >
    </p>
  </header>`;
}

function violationList(
  violations: TopologyTree['violations'],
  warnings: string[],
  anchor: string,
): Markup | false {
  const items = [
    ...violations.map(
      ({ message, machines }, index) =>
        html`<li id="${anchor}-${index + 1}">
          <span class="mark">${index + 1}</span> ${message}: <span class="muted">${someOf(machines)}</span>
        </li>`,
    ),
    ...warnings.map((warning) => html`<li><strong>Incomplete:</strong> ${warning}</li>`),
  ];
  return (
    items.length > 0 &&
    html`<section class="findings">
      <h2>${counted(violations.length, 'violation')}</h2>
      <ol>
        ${items}
      </ol>
    </section>`
  );
}

function site({ title, areas }: TopologyTree['sites'][number], anchor: string): Markup {
  const hosts = areas.flatMap((each) => each.hosts).length;
  return html`<section class="site ${title && 'named'}" style="--hosts: ${hosts}">
    ${title && html`<h2>${title}</h2>`}
    <div class="areas">${areas.map((each) => area(each, anchor))}</div>
  </section>`;
}

function area({ title, computeCluster, hosts }: AreaNode, anchor: string): Markup {
  const machines = hosts.flatMap((each) => each.machines).length;
  return html`<section class="area" style="--hosts: ${hosts.length}">
    <h3>${title} <small>in ${computeCluster}, ${counted(machines, 'machine')}</small></h3>
    <div class="hosts">${hosts.map((each) => hostCard(each, anchor))}</div>
  </section>`;
}

function hostCard({ host, machines }: HostNode, anchor: string): Markup {
  const used = usedPercentOf(host);
  const state = host.unusable
    ? html`<small class="bad">${host.unusable}</small>`
    : html`<small>${freeMemoryOf(host)}</small>
        <div class="bar" title="${used}% of memory in use"><div style="width: ${used}%"></div></div>`;
  return html`<article class="host ${host.unusable && 'down'}">
    <h4>${host.name}</h4>
    ${state}
    <ul>
      ${machines.map((each) => machine(each, anchor))}
    </ul>
  </article>`;
}

function machine({ machine: shown, remarks, violations }: MachineNode, anchor: string): Markup {
  const { name, controlPlane, state } = shown;
  const classes = [
    controlPlane && 'plane',
    state !== 'Running' && 'idle',
    violations.length > 0 && 'flagged',
  ];
  return html`<li class="machine ${classes.filter(Boolean).join(' ')}" title="${roleAndSizeOf(shown)}">
    <span class="name">${name}</span>${remarks.length > 0 && html`<em>${remarks.join(', ')}</em>`}
    ${violations.map((number) => html`<a class="mark" href="#${anchor}-${number}">${number}</a>`)}
  </li>`;
}

function rules(topology: ClusterTopology): Markup {
  const rows = topology.rules.map(
    (rule) =>
      html`<tr>
        <th scope="row">${rule.name}</th>
        <td class="muted">${rule.mechanism}</td>
        <td title="${rule.machines.join(', ')}">${effectOf(rule, topology)}</td>
      </tr>`,
  );
  return html`<section>
    <h2>${rows.length > 0 ? 'Rules' : 'No rules'}</h2>
    <table>
      ${rows}
    </table>
  </section>`;
}
