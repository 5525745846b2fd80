package vcenter

import (
	"cmp"
	"slices"
	"strings"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/vmware/govmomi/vim25/mo"
)

// objectID is a reference as the REST API spells it.
type objectID struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

func (o objectID) ref() vim.Ref { return vim.Ref{Type: o.Type, Value: o.ID} }

func objectIDOf(ref vim.Ref) objectID { return objectID{ref.Type, ref.Value} }

type onObject struct {
	Object objectID `json:"object_id"`
}

type tagChange func(v *VCenter, changed *tag, object vim.Ref) *RESTError

func init() {
	const association = "POST " + taggingPath + "/tag-association"
	onREST(association+"/id:{id}?~action=attach", changeOneTag((*VCenter).attach))
	onREST(association+"/id:{id}?~action=detach", changeOneTag((*VCenter).detach))
	onREST(association+"?~action=attach-multiple-tags-to-object", changeManyTags((*VCenter).attach))
	onREST(association+"?~action=detach-multiple-tags-from-object", changeManyTags((*VCenter).detach))
	onREST(association+"/id:{id}?~action=list-attached-objects", func(v *VCenter, c RESTCall) (any, *RESTError) {
		found, failure := v.tagWithID(c.ID)
		return mapped(cmp.Or(found, &tag{}).objects, objectIDOf), failure
	})
	onREST(association+"?~action=list-attached-tags", func(v *VCenter, c RESTCall) (any, *RESTError) {
		var body onObject
		failure := c.decode(&body)
		return v.tagsOf(body.Object.ref()), failure
	})
	onREST(association+"?~action=list-attached-tags-on-objects", (*VCenter).listTagsOnObjects)
	onREST(association+"?~action=list-attached-objects-on-tags", (*VCenter).listObjectsOnTags)

	for name, change := range map[string]tagChange{"attachTag": (*VCenter).attach, "detachTag": (*VCenter).detach} {
		onCommand(name, func(v *VCenter, a struct{ Tag, Entity string }) error {
			changed, failure := v.tagWithID(a.Tag)
			entity, err := find[mo.Entity](v, a.Entity)
			if err := cmp.Or(asError(failure), err); err != nil {
				return err
			}
			return asError(change(v, changed, entity.Reference()))
		})
	}
	onRemoval(func(v *VCenter, ref vim.Ref) {
		for _, t := range stateOf[tagging](v).tags {
			setMember(&t.objects, ref, false)
		}
	})
}

func (v *VCenter) tagsOf(object vim.Ref) []string {
	ids := v.tagIDs(func(t *tag) bool { return slices.Contains(t.objects, object) })
	slices.Sort(ids)
	return ids
}

func (v *VCenter) attach(attached *tag, object vim.Ref) *RESTError {
	category := attached.category
	takesType := func(name string) bool { return strings.TrimPrefix(name, "urn:vim25:") == object.Type }
	if len(category.AssociableTypes) > 0 && !slices.ContainsFunc(category.AssociableTypes, takesType) {
		return restErrorf("invalid_argument", "Tags of %s cannot be attached to a %s.", category.Name, object.Type)
	}
	isRival := func(t *tag) bool {
		return t != attached && t.category == category && slices.Contains(t.objects, object)
	}
	if category.Cardinality == "SINGLE" && slices.ContainsFunc(stateOf[tagging](v).tags, isRival) {
		return restErrorf("invalid_argument", "Tagging cardinality violation: %s already has a tag of %s.", object.Value, category.Name)
	}
	setMember(&attached.objects, object, true)
	v.applyPoliciesOf(attached)
	return nil
}

func (v *VCenter) detach(detached *tag, object vim.Ref) *RESTError {
	setMember(&detached.objects, object, false)
	return nil
}

// mayTag treats a missing object as one that the user may not see, as vCenter does.
func (v *VCenter) mayTag(object vim.Ref) *RESTError {
	if v.registry.Get(object) == nil {
		return restErrorf("unauthorized", "Permission to perform this operation was denied.")
	}
	return cmp.Or(v.requireREST(object, taggingPrivilege+"AttachTag"), v.requireREST(object, taggingPrivilege+"ObjectAttachable"))
}

func (v *VCenter) changeTag(change tagChange, id string, object vim.Ref) *RESTError {
	changed, failure := v.tagWithID(id)
	if failure != nil {
		return failure
	}
	return change(v, changed, object)
}

func changeOneTag(change tagChange) RESTHandler {
	return func(v *VCenter, c RESTCall) (any, *RESTError) {
		var body onObject
		malformed := c.decode(&body)
		if failure := cmp.Or(malformed, v.mayTag(body.Object.ref())); failure != nil {
			return nil, failure
		}
		return nil, v.changeTag(change, c.ID, body.Object.ref())
	}
}

// changeManyTags is not atomic: it changes what it can, and reports the rest in a reply of status 200.
func changeManyTags(change tagChange) RESTHandler {
	return func(v *VCenter, c RESTCall) (any, *RESTError) {
		var body struct {
			onObject
			Tags []string `json:"tag_ids"`
		}
		if failure := c.decode(&body); failure != nil {
			return nil, failure
		}
		if failure := v.mayTag(body.Object.ref()); failure != nil {
			return nil, failure
		}
		messages := []Description{}
		for _, id := range body.Tags {
			if failure := v.changeTag(change, id, body.Object.ref()); failure != nil {
				messages = append(messages, failure.Localizable())
			}
		}
		return Description{"success": len(messages) == 0, "error_messages": messages}, nil
	}
}

// listTagsOnObjects leaves out the objects that have none.
func (v *VCenter) listTagsOnObjects(c RESTCall) (any, *RESTError) {
	var body struct {
		Objects []objectID `json:"object_ids"`
	}
	failure, found := c.decode(&body), []Description{}
	for _, object := range body.Objects {
		if ids := v.tagsOf(object.ref()); len(ids) > 0 {
			found = append(found, Description{"object_id": object, "tag_ids": ids})
		}
	}
	return found, failure
}

// listObjectsOnTags leaves out the tags that are unknown or on nothing.
func (v *VCenter) listObjectsOnTags(c RESTCall) (any, *RESTError) {
	var body struct {
		Tags []string `json:"tag_ids"`
	}
	failure, found := c.decode(&body), []Description{}
	for _, id := range body.Tags {
		if t, _ := v.tagWithID(id); t != nil && len(t.objects) > 0 {
			found = append(found, Description{"tag_id": id, "object_ids": mapped(t.objects, objectIDOf)})
		}
	}
	return found, failure
}
