import assert from 'node:assert/strict';
import type { Browser, Page } from 'playwright-core';
import { fleetPage } from '../../cmd/placement/fleet-page.ts';
import { topologyPage } from '../../cmd/placement/topology-page.ts';
import { findBrowser, launchBrowser, noBrowser } from '../../hack/browser.ts';
import { sampleFleet, sampleTopology } from '../../hack/sample-topology.ts';
import type { ClusterTopology } from '../../pkg/placement/topology/model.ts';

// These run in the page, whose types the project does not load.
const clipped = `[...document.querySelectorAll('.machine, .host')]
  .filter((each) => each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right > innerWidth).length`;
const lookOfPage = `(() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : luminance(colour);
  };
  const contrasts = [...document.body.querySelectorAll('*')]
    .filter((each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
    .map((each) => [luminance(getComputedStyle(each).color) + 0.05, behind(each) + 0.05])
    .map((pair) => Math.max(...pair) / Math.min(...pair));
  return { background: behind(document.body), contrast: Math.min(...contrasts) };
})()`;

describe('the topology page in a browser', function () {
  this.timeout(120_000);
  let browser: Browser | undefined;
  let page: Page;
  const requests: string[] = [];
  const show = (topology: ClusterTopology) => page.setContent(topologyPage(topology));

  before(async function () {
    if (!findBrowser() && !process.env.CI) {
      console.warn(`Skipped: ${noBrowser}`);
      this.skip();
    }
    browser = await launchBrowser();
    page = await browser.newPage({ offline: true });
    page.on('request', (request) => requests.push(request.url()));
    // What the page's policy blocks is reported here, and never as a request.
    page.on('console', (message) => requests.push(message.text()));
  });
  afterEach(() => assert.deepEqual(requests.splice(0), []));
  after(() => browser?.close());

  for (const [machines, hosts] of [
    [6, 3],
    [300, 12],
  ] as const) {
    it(`shows each of ${machines} machines whole and on its host, on a desk and on a phone`, async () => {
      const topology = sampleTopology(machines, hosts);
      await show(topology);
      const shown = await page.evaluate<string[]>(`[...document.querySelectorAll('.machine .name')]
        .map((name) => name.closest('.host').querySelector('h4').innerText + ' ' + name.innerText)`);
      assert.deepEqual(shown.sort(), topology.machines.map(({ host, name }) => `${host} ${name}`).sort());
      for (const width of [360, 1366]) {
        await page.setViewportSize({ width, height: 768 });
        assert.equal(await page.evaluate(clipped), 0);
        assert.equal(await page.evaluate('document.documentElement.scrollWidth'), width);
      }
      assert.ok((await page.evaluate<number>('document.documentElement.scrollHeight')) < 3 * 768);
    });
  }

  it('follows the light or dark setting, with text that meets WCAG AA in both', async () => {
    const topology = sampleTopology(6, 3);
    topology.hosts[1]!.unusable = 'not responding';
    topology.machines[2]!.state = 'Stopped';
    await show(topology);
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      const { background, contrast } = await page.evaluate<{ background: number; contrast: number }>(
        lookOfPage,
      );
      assert.equal(background > 0.5, colorScheme === 'light');
      assert.ok(contrast >= 4.5, `${colorScheme}: ${contrast}`);
    }
  });

  it("leads from a machine's mark to its violation", async () => {
    await show(sampleTopology(6, 3));
    await page.locator('.machine .mark').first().click();
    assert.match(await page.locator(':target').innerText(), /rule prod-control-plane, these share a host/);
  });

  it('shows markup in any name as text', async () => {
    const odd = `"'></title><b class=injected>&amp;é`;
    const names = /(prod|north|metro|default|DRSRule)/g;
    const topology = JSON.parse(
      JSON.stringify(sampleTopology(6, 3)).replaceAll(names, `$1${JSON.stringify(odd).slice(1, -1)}`),
    );
    await page.setContent(fleetPage({ time: odd, clusters: [topology, { ...topology, warnings: [odd] }] }));
    assert.equal(await page.locator('.injected').count(), 0);
    await show({ ...topology, warnings: [odd] });
    assert.equal(await page.locator('.injected').count(), 0);
    assert.equal(await page.title(), `Topology of default${odd}/prod${odd}`);
    assert.equal(await page.locator('h4').first().innerText(), `esx-north${odd}-1`);
    assert.equal(
      await page.locator('td[title]').first().getAttribute('title'),
      topology.rules[0].machines.join(', '),
    );
  });

  describe('of 40 clusters and 1,000 machines', () => {
    const fleet = sampleFleet(40, 25, 24);
    beforeEach(() => page.setContent(fleetPage(fleet)));

    it("counts each cluster's machines under their host, and fits a laptop's width", async () => {
      await page.setViewportSize({ width: 1366, height: 768 });
      const shown = await page.evaluate<
        string[]
      >(`[...document.querySelectorAll('.matrix tbody td[title]')].map((cell) =>
        [cell.parentElement.cells[0], cell.closest('table').querySelectorAll('.column')[cell.cellIndex - 1], cell]
          .map((each) => each.innerText.trim().replace('!', '')).join(' '))`);
      const expected = fleet.clusters.flatMap(({ namespace, cluster, hosts, machines }) =>
        hosts.flatMap(({ id, name }) => {
          const count = machines.filter(({ host }) => host === id).length;
          return count > 0 ? `${namespace}/${cluster} ${name} ${count}` : [];
        }),
      );
      assert.deepEqual(shown.sort(), expected.sort());
      const scrolled = `[...document.querySelectorAll('.scroll')].filter((each) => each.scrollWidth > each.clientWidth).length`;
      assert.equal(await page.evaluate(scrolled), 0);
      await page.setViewportSize({ width: 360, height: 768 });
      assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 360);
    });

    it('meets WCAG AA in light and dark', async () => {
      for (const colorScheme of ['light', 'dark'] as const) {
        await page.emulateMedia({ colorScheme });
        const { contrast } = await page.evaluate<{ contrast: number }>(lookOfPage);
        assert.ok(contrast >= 4.5, `${colorScheme}: ${contrast}`);
      }
    });

    it("leads from a finding to its cluster's machines", async () => {
      assert.equal(await page.locator('.machine').count(), 1000);
      assert.equal(await page.locator('.machine:visible').count(), 0);
      await page.locator('main > .findings li', { hasText: '(gone)' }).locator('a').click();
      assert.equal(await page.locator('.machine:visible').count(), 25);
      assert.match(await page.locator('.machine.idle:visible').innerText(), /^search-6-md-0\S+\s+gone/);
    });
  });
});
