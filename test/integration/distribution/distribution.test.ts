import { useWorld } from '../controllers/world.ts';
import { alertTests } from './alerts.ts';
import { dashboardTests } from './dashboard.ts';
import { imageTests } from './image.ts';
import { packageTests } from './package.ts';

describe('what users install', function () {
  const world = useWorld(this);
  this.timeout(600_000);
  describe('the monitoring', () => alertTests(world));
  describe('the dashboard', () => dashboardTests(world));
  describe('away from the checkout', () => {
    before(() => world.manager.stop());
    describe('the image', () => imageTests(world));
    describe('the package', () => packageTests(world));
  });
});
