import { migrationSuite } from './suite.ts';

describe("migrating OpenShift's workers, where Machine API has authoritativeAPI", function () {
  migrationSuite(this, 'TechPreviewNoUpgrade');
});
