import { isDeepStrictEqual } from 'node:util';
import { chunk } from 'es-toolkit/array';
import { clock } from '../../common/clock.ts';
import { Gatherer } from '../../common/gatherer.ts';
import { guestPaths } from '../inventory/filters.ts';
import { type Managed, propertiesOf, retrieveExisting, select } from '../inventory/properties.ts';
import type { Reader } from '../inventory/view.ts';
import { unlistedAddressOf, type Vm } from '../inventory/vm.ts';
import type { Subscribers } from '../services/slow-cache.ts';
import type { Ref } from '../soap/schema.ts';
import type { GuestNicInfo } from '../soap/types.generated.ts';
import type { Session } from '../transport/session.ts';
import type { Progress } from './progress.ts';

interface Guest {
  ref: Ref;
  topic: string;
  macs: string[];
  /** The last reading, and the primary address that came with it. */
  nics?: GuestNicInfo[];
  primaryAddress?: string;
  unlistedAddress?: string;
  /** The primary address that the inventory last showed. */
  cachedAddress?: string;
  isAwaited: boolean;
}

/** This period catches a change of an address that is not the guest's primary one. */
const sweepMs = 10 * 60_000;
/** After a restart every guest is asked for, and they share their calls. */
const gapMs = 1000;
const retryMs = 10_000;
const guestsPerCall = 500;

/**
 * Knows the addresses of the provider's guests. `guest.net` changes whenever a pod starts, so it is watched only while
 * an address is awaited. After that it is read when the primary address changes, and in a slow sweep.
 */
export class Guests {
  readonly #session: Session;
  readonly #subscribers: Subscribers;
  readonly #progress: Progress;
  readonly #guests = new Map<string, Guest>();
  readonly #due = new Set<Guest>();
  readonly #reads: Gatherer;
  readonly #sweeps: Gatherer;

  constructor(session: Session, subscribers: Subscribers, progress: Progress) {
    this.#session = session;
    this.#subscribers = subscribers;
    this.#progress = progress;
    this.#reads = new Gatherer(subscribers.signal, () => this.#readDue());
    this.#sweeps = new Gatherer(subscribers.signal, async () => this.#sweep());
  }

  /** Gives what the guest reports on the VM's own adapters, or undefined until that has been read. */
  nicsOf(reader: Reader, vm: Vm): GuestNicInfo[] | undefined {
    const { ref, primaryAddress } = vm;
    const guest = this.#guests.get(ref.value) ?? {
      ref,
      topic: `guest:${ref.value}`,
      macs: [],
      isAwaited: false,
    };
    this.#guests.set(ref.value, guest);
    this.#sweeps.request({ at: clock.monotonicMs() + sweepMs });
    reader.follow(guest.topic);
    guest.macs = vm.devices.flatMap(
      (device) => ('macAddress' in device && device.macAddress?.toLowerCase()) || [],
    );
    const hasMoved = primaryAddress && ![guest.cachedAddress, guest.primaryAddress].includes(primaryAddress);
    guest.cachedAddress = primaryAddress;
    if (hasMoved || !guest.nics) this.#readSoon(guest);
    return guest.nics;
  }

  /** Gives the primary address of the last reading, if no interface in that reading had it. */
  unlistedAddress({ value }: Ref): string | undefined {
    return this.#guests.get(value)?.unlistedAddress;
  }

  /** Starts or ends the watch on a guest that `nicsOf` has been asked about. */
  setAwaited({ value }: Ref, isAwaited: boolean): void {
    const guest = this.#guests.get(value);
    if (!guest || guest.isAwaited === isAwaited) return;
    guest.isAwaited = isAwaited;
    if (!isAwaited) {
      // The watch has brought what a read that is still waiting for its turn was to fetch.
      const isKnown = guest.nics && [undefined, guest.primaryAddress].includes(guest.cachedAddress);
      if (isKnown) this.#due.delete(guest);
      return this.#progress.unfollow(guest.ref);
    }
    const endIfUnwanted = (): void => {
      if (!this.#subscribers.followed().has(guest.topic)) this.setAwaited(guest.ref, false);
    };
    this.#progress.follow(guest.ref, {
      isUrgent: false,
      onNews: (properties) => {
        endIfUnwanted();
        this.#take(guest, properties);
      },
      onUnreadable: endIfUnwanted,
    });
  }

  #readSoon(guest: Guest): void {
    this.#due.add(guest);
    this.#reads.request({ gapMs });
  }

  #sweep(): void {
    const followed = this.#subscribers.followed();
    for (const guest of this.#guests.values()) {
      if (followed.has(guest.topic)) this.#readSoon(guest);
      else if (!guest.isAwaited) this.#guests.delete(guest.ref.value);
    }
    if (this.#guests.size > 0) this.#sweeps.request({ gapMs: sweepMs });
  }

  async #readDue(): Promise<void> {
    const due = [...this.#due].filter(({ isAwaited }) => !isAwaited);
    this.#due.clear();
    for (const guests of chunk(due, guestsPerCall)) {
      await this.#read(guests).catch(() => {
        for (const guest of guests) this.#due.add(guest);
        this.#reads.request({ gapMs: retryMs });
      });
    }
  }

  async #read(guests: Guest[]): Promise<void> {
    const spec = {
      propSet: [select('VirtualMachine', guestPaths)],
      objectSet: guests.map(({ ref }) => ({ obj: ref })),
    };
    const { signal } = this.#subscribers;
    const contents = await this.#session.run((login) => retrieveExisting(login, spec, signal));
    // A guest that cannot be read counts as reporting nothing. The inventory tells what is wrong with its VM.
    for (const content of contents) {
      const guest = this.#guests.get(content.obj.value);
      if (guest && !guest.isAwaited) this.#take(guest, propertiesOf(content));
    }
  }

  #take(guest: Guest, properties: Managed<'VirtualMachine'>['properties'] = {}): void {
    const nics = (properties['guest.net'] ?? [])
      .filter((nic) => nic.deviceConfigId >= 0 || guest.macs.includes(nic.macAddress?.toLowerCase() ?? ''))
      .map(({ deviceConfigId, macAddress, connected, network, ipAddress }) => ({
        deviceConfigId,
        macAddress,
        connected,
        network,
        ipAddress,
      }));
    guest.primaryAddress = properties['guest.ipAddress'];
    const unlistedAddress = unlistedAddressOf(properties);
    if (isDeepStrictEqual(nics, guest.nics) && unlistedAddress === guest.unlistedAddress) return;
    guest.nics = nics;
    guest.unlistedAddress = unlistedAddress;
    this.#subscribers.wake(new Set([guest.topic]));
  }
}
