// OpenShift's kinds as tests handle them: any field can be read and written.
import { resourceOf } from '../resources.ts';

export const MACHINE_API_NAMESPACE = 'openshift-machine-api';

export const mapiMachines = resourceOf('machine.openshift.io/v1beta1', 'Machine', true);
export const mapiMachineSets = resourceOf('machine.openshift.io/v1beta1', 'MachineSet', true);
export const infrastructures = resourceOf('config.openshift.io/v1', 'Infrastructure', false);
export const dnses = { ...resourceOf('config.openshift.io/v1', 'DNS', false), plural: 'dnses' };
