package vcenter

import (
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
)

// mapped never returns nil, which JSON would spell null.
func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// firstOf returns the zero value if nothing matches.
func firstOf[T any](items []T, matches func(T) bool) (found T) {
	if index := slices.IndexFunc(items, matches); index >= 0 {
		return items[index]
	}
	return found
}

func filtered[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// setMember keeps the order of a list, and never writes to it: govmomi's objects share some of theirs.
func setMember(list *[]vim.Ref, ref vim.Ref, member bool) {
	if !member {
		*list = slices.DeleteFunc(slices.Clone(*list), func(other vim.Ref) bool { return other == ref })
	} else if !slices.Contains(*list, ref) {
		*list = append(slices.Clip(*list), ref)
	}
}
