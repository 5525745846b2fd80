import { z } from 'zod';
import { int32, int64 } from '../v1beta2/fields.ts';
import { ignored, omittedIfZero, optionalBoolean, optionalText, optionalTexts } from './fields.ts';

const routes = z.array(z.object({ to: z.string(), via: z.string(), metric: int32() })).optional();

const dhcpOverrides = z.object({
  hostname: optionalText,
  routeMetric: z.int().optional(),
  sendHostname: optionalBoolean,
  useDNS: optionalBoolean,
  useDomains: optionalText,
  useHostname: optionalBoolean,
  useMTU: optionalBoolean,
  useNTP: optionalBoolean,
  useRoutes: optionalText,
});

const poolReference = z
  .object({ apiGroup: optionalText, kind: z.string(), name: z.string() })
  .meta({ 'x-kubernetes-map-type': 'atomic' });

export const networkConfiguration = z.object({
  networkName: z.string(),
  dhcp4: optionalBoolean,
  dhcp6: optionalBoolean,
  dhcp4Overrides: dhcpOverrides.optional(),
  dhcp6Overrides: dhcpOverrides.optional(),
  nameservers: optionalTexts,
  searchDomains: optionalTexts,
  addressesFromPools: z.array(poolReference).optional(),
});

const networkDevice = networkConfiguration.extend({
  dhcp4: omittedIfZero(z.boolean()),
  dhcp6: omittedIfZero(z.boolean()),
  deviceName: optionalText,
  ipAddrs: optionalTexts,
  gateway4: optionalText,
  gateway6: optionalText,
  mtu: int64().optional(),
  macAddr: optionalText,
  routes,
  skipIPAllocation: omittedIfZero(z.boolean()),
});

export const networkSpec = z.object({
  devices: z.array(networkDevice),
  routes,
  preferredAPIServerCidr: ignored(z.string()),
});

export const networkStatuses = z
  .array(
    z.object({
      macAddr: z.string(),
      connected: omittedIfZero(z.boolean()),
      ipAddrs: optionalTexts,
      networkName: optionalText,
    }),
  )
  .optional();
