// npm run picture
import { fileURLToPath } from 'node:url';
import { fleetPage } from '../cmd/placement/fleet-page.ts';
import { topologyPage } from '../cmd/placement/topology-page.ts';
import { launchBrowser } from './browser.ts';
import { sampleFleet, sampleTopology } from './sample-topology.ts';

const pictures = [
  {
    name: 'topology.png',
    width: 1280,
    height: 200,
    fullPage: true,
    content: topologyPage(sampleTopology(15, 3)),
  },
  {
    name: 'fleet.png',
    width: 1000,
    height: 840,
    fullPage: false,
    content: fleetPage(sampleFleet(12, 25, 8)),
  },
];

const browser = await launchBrowser();
try {
  for (const { name, width, height, fullPage, content } of pictures) {
    const path = fileURLToPath(new URL(`../docs/guide/${name}`, import.meta.url));
    const page = await browser.newPage({ viewport: { width, height } });
    await page.setContent(content);
    await page.screenshot({ path, fullPage });
    console.log(path);
  }
} finally {
  await browser.close();
}
