// Names that RHCOS and OpenShift's Machine API have fixed.

export const rhcosKeys = {
  hostname: 'guestinfo.hostname',
  networkArguments: 'guestinfo.afterburn.initrd.network-kargs',
} as const;

export const machineApiClaimFinalizer = 'machine.openshift.io/ip-claim-protection';
