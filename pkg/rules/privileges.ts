const tagging = ['CreateCategory', 'CreateTag', 'AttachTag', 'DeleteTag', 'DeleteCategory'];

/** What the account needs for each mechanism. Cluster modules need none that is documented. */
export const mechanismPrivileges = {
  /** On the compute cluster. */
  DRSRule: ['Host.Inventory.EditCluster'],
  /** On vCenter's root, from where the compute cluster inherits them. */
  ComputePolicy: ['ComputePolicy.Manage', ...tagging.map((action) => `InventoryService.Tagging.${action}`)],
};
