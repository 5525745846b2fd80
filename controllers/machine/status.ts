// What a VSphereMachine reports, given its VSphereVM.
import ipaddr from 'ipaddr.js';
import { conditionTypes } from '../../api/names.ts';
import type { VSphereMachine } from '../../api/v1beta2/vsphere-machine.ts';
import type { VSphereVM } from '../../api/v1beta2/vsphere-vm.ts';
import type { Cause } from '../../pkg/common/errors.ts';
import { findCondition } from '../../pkg/kube/conditions.ts';
import { fails, holds, withReady } from '../runtime/conditions.ts';
import type { Report } from '../runtime/lifecycle.ts';
import { stages } from '../vm/status.ts';

const maxLabelLength = 63;
/** These conditions are copied but are not part of Ready: a vCenter outage must not make working nodes look unhealthy. */
const passedOn: readonly string[] = [
  conditionTypes.vCenter,
  conditionTypes.tags,
  conditionTypes.attributes,
  conditionTypes.vmGroup,
  conditionTypes.blanked,
  conditionTypes.ownership,
  conditionTypes.unchanged,
];

export function notProvisioned(why: Cause): Report<VSphereMachine> {
  return {
    conditions: withReady(fails(conditionTypes.provisioned, why)),
    without: [conditionTypes.unchanged],
  };
}

export function mirror(vm: VSphereVM, remarks: readonly string[] = []): Report<VSphereMachine> {
  const { conditions = [], ready, addresses = [], network, virtualMachine } = vm.status ?? {};
  const provisioned = findCondition(conditions, conditionTypes.provisioned);
  if (!provisioned) return {};
  const besides = conditions.filter((each) => passedOn.includes(each.type));
  const message = [provisioned.message, ...remarks].filter(Boolean).join(' ');
  const report = { conditions: [...withReady({ ...provisioned, message }), ...besides], without: passedOn };
  if (!ready) return report;
  const types = vm.spec.addressTypes ?? [vm.spec.guestProfile === 'RHCOS' ? 'InternalIP' : 'ExternalIP'];
  const typed = addresses.flatMap((address) => [...new Set(types)].map((type) => ({ type, address })));
  return {
    ...report,
    status: {
      initialization: { provisioned: true },
      addresses: [...typed.slice(0, 127), { type: 'InternalDNS', address: vm.metadata.name }],
      network,
      virtualMachine,
    },
  };
}

/** The condition Deleting is also the record that the VSphereVM has been deleted, and is not just missing. */
export function deleting(vm: VSphereVM): Report<VSphereMachine> {
  const hasNews = findCondition(vm.status?.conditions, conditionTypes.provisioned)?.status === 'False';
  const report = vm.metadata.deletionTimestamp && hasNews ? mirror(vm) : notProvisioned(stages.deleting);
  return {
    ...report,
    conditions: [...(report.conditions ?? []), holds(conditionTypes.deleting, 'Deleting')],
  };
}

/** A host's name or address as a label value, in the form that Go CAPV gives it. */
export function hostLabelOf(host: string): string {
  const address = host.replace(/%.*/, '');
  if (ipaddr.IPv6.isValid(address)) return `${address.replaceAll(':', '-')}.ipv6-literal`.replace(/^-/, '0-');
  const name = host.replaceAll(/[^\w.-]/g, '-');
  const cut = name.lastIndexOf('.', maxLabelLength);
  const short = name.length > maxLabelLength ? name.slice(0, cut > 0 ? cut : maxLabelLength) : name;
  return short.replace(/^[_.-]+/, '').replace(/[_.-]+$/, '');
}
