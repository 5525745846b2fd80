import { migrationSuite } from './suite.ts';

describe("migrating OpenShift's workers, on the default feature set", function () {
  migrationSuite(this, 'Default');
});
