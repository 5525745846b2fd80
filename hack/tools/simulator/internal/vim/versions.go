package vim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	_ "unsafe" // for linkname
)

// govmomi records when each type and method came, and offers no way to read that.
//
//go:linkname firstVersions github.com/vmware/govmomi/vim25/types.minAPIVersionForType
var firstVersions map[string]string

// FirstVersion is empty for a type or method that vSphere 7.0 has.
func FirstVersion(name string) string {
	return cmp.Or(firstVersions[name], firstVersions[strings.TrimSuffix(name, "_Task")+"RequestType"])
}

func IsNewer(version, than string) bool {
	return slices.Compare(versionNumbers(version), versionNumbers(than)) > 0
}

func versionNumbers(version string) []int {
	numbers := make([]int, 4)
	for i, part := range strings.SplitN(version, ".", len(numbers)) {
		numbers[i], _ = strconv.Atoi(part)
	}
	return numbers
}
