/** Leaves room in a node's name for a set's suffixes. */
export const infraIdPattern = /^[a-z\d]([-a-z\d]{0,38}[a-z\d])?$/;
