package vcenter

import (
	"cmp"
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
	"github.com/vmware/govmomi/vim25/mo"
)

const (
	taggingPath      = "/rest/com/vmware/cis/tagging"
	taggingPrivilege = "InventoryService.Tagging."
)

type tagCategory struct {
	ID              string   `json:"id"`
	Name            string   `json:"name"`
	Description     string   `json:"description"`
	Cardinality     string   `json:"cardinality"`
	AssociableTypes []string `json:"associable_types"`
	UsedBy          []string `json:"used_by"`
}

type tag struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	CategoryID  string   `json:"category_id"`
	UsedBy      []string `json:"used_by"`
	category    *tagCategory
	objects     []vim.Ref
}

// tagging lists the oldest first.
type tagging struct {
	categories []*tagCategory
	tags       []*tag
}

func init() {
	onREST("GET "+taggingPath+"/category", func(v *VCenter, _ RESTCall) (any, *RESTError) {
		return mapped(stateOf[tagging](v).categories, func(c *tagCategory) string { return c.ID }), nil
	})
	onREST("GET "+taggingPath+"/category/id:{id}", func(v *VCenter, c RESTCall) (any, *RESTError) { return v.categoryWithID(c.ID) })
	onREST("POST "+taggingPath+"/category", (*VCenter).answerCreateCategory)
	onREST("DELETE "+taggingPath+"/category/id:{id}", (*VCenter).answerDeleteCategory)
	onREST("GET "+taggingPath+"/tag", func(v *VCenter, _ RESTCall) (any, *RESTError) {
		return v.tagIDs(func(*tag) bool { return true }), nil
	})
	onREST("GET "+taggingPath+"/tag/id:{id}", func(v *VCenter, c RESTCall) (any, *RESTError) { return v.tagWithID(c.ID) })
	onREST("POST "+taggingPath+"/tag", (*VCenter).answerCreateTag)
	onREST("DELETE "+taggingPath+"/tag/id:{id}", (*VCenter).answerDeleteTag)
	onREST("POST "+taggingPath+"/tag?~action=list-tags-for-category", (*VCenter).listTagsForCategory)
	onREST("POST "+taggingPath+"/tag/id:{id}?~action=list-tags-for-category", (*VCenter).listTagsForCategory)

	onControl("createCategory", func(v *VCenter, a struct {
		Name, Cardinality string
		Types             []string
	}) (any, error) {
		category := &tagCategory{Name: a.Name, Cardinality: cmp.Or(a.Cardinality, "MULTIPLE"), AssociableTypes: a.Types}
		failure := v.addCategory(category)
		return category.ID, asError(failure)
	})
	onControl("createTag", (*VCenter).createTag)
	onCommand("deleteTag", func(v *VCenter, a struct{ Tag string }) error {
		doomed, failure := v.tagWithID(a.Tag)
		v.deleteTags(func(t *tag) bool { return t == doomed })
		return asError(failure)
	})
	onControl("tagCategories", func(v *VCenter, _ struct{}) (any, error) {
		return mapped(stateOf[tagging](v).categories, v.describeCategory), nil
	})
}

func (v *VCenter) tagIDs(matches func(*tag) bool) []string {
	return mapped(filtered(stateOf[tagging](v).tags, matches), func(t *tag) string { return t.ID })
}

func (v *VCenter) categoryWithID(id string) (*tagCategory, *RESTError) {
	if category := firstOf(stateOf[tagging](v).categories, func(c *tagCategory) bool { return c.ID == id }); category != nil {
		return category, nil
	}
	return nil, restErrorf("not_found", "Category %s not found.", id)
}

func (v *VCenter) tagWithID(id string) (*tag, *RESTError) {
	if found := firstOf(stateOf[tagging](v).tags, func(t *tag) bool { return t.ID == id }); found != nil {
		return found, nil
	}
	return nil, restErrorf("not_found", "Tag %s not found.", id)
}

func (v *VCenter) categoryNamed(name string) *tagCategory {
	return firstOf(stateOf[tagging](v).categories, func(c *tagCategory) bool { return c.Name == name })
}

func (v *VCenter) addCategory(category *tagCategory) *RESTError {
	switch {
	case category.Name == "" || category.Cardinality != "SINGLE" && category.Cardinality != "MULTIPLE":
		return restErrorf("invalid_argument", "A category needs a name, and the cardinality SINGLE or MULTIPLE.")
	case v.categoryNamed(category.Name) != nil:
		return restErrorf("already_exists", "The category %s already exists.", category.Name)
	}
	category.ID = "urn:vmomi:InventoryServiceCategory:" + uuid.NewString() + ":GLOBAL"
	category.AssociableTypes, category.UsedBy = append([]string{}, category.AssociableTypes...), []string{}
	state := stateOf[tagging](v)
	state.categories = append(state.categories, category)
	return nil
}

func (v *VCenter) addTag(category *tagCategory, name, description string) (*tag, *RESTError) {
	state := stateOf[tagging](v)
	switch {
	case name == "":
		return nil, restErrorf("invalid_argument", "A tag needs a name.")
	case slices.ContainsFunc(state.tags, func(t *tag) bool { return t.category == category && t.Name == name }):
		return nil, restErrorf("already_exists", "The tag %s already exists in %s.", name, category.Name)
	}
	made := &tag{
		ID: "urn:vmomi:InventoryServiceTag:" + uuid.NewString() + ":GLOBAL", Name: name, Description: description,
		CategoryID: category.ID, UsedBy: []string{}, category: category,
	}
	state.tags = append(state.tags, made)
	return made, nil
}

func (v *VCenter) deleteTags(doomed func(*tag) bool) {
	state := stateOf[tagging](v)
	for _, each := range filtered(state.tags, doomed) {
		v.dropPoliciesOf(each)
	}
	state.tags = slices.DeleteFunc(state.tags, doomed)
}

func (v *VCenter) answerCreateCategory(c RESTCall) (any, *RESTError) {
	var body struct {
		Spec struct {
			Name, Cardinality string
			Description       *string
			Types             []string `json:"associable_types"`
		} `json:"create_spec"`
	}
	if failure := cmp.Or(c.decode(&body), v.requireREST(v.Content.RootFolder, taggingPrivilege+"CreateCategory")); failure != nil {
		return nil, failure
	}
	spec := body.Spec
	if spec.Description == nil || spec.Types == nil {
		return nil, restErrorf("invalid_argument", "create_spec needs description and associable_types, even if they are empty.")
	}
	category := &tagCategory{Name: spec.Name, Description: *spec.Description, Cardinality: spec.Cardinality, AssociableTypes: spec.Types}
	failure := v.addCategory(category)
	return category.ID, failure
}

func (v *VCenter) answerDeleteCategory(c RESTCall) (any, *RESTError) {
	category, failure := v.categoryWithID(c.ID)
	if failure := cmp.Or(failure, v.requireREST(v.Content.RootFolder, taggingPrivilege+"DeleteCategory")); failure != nil {
		return nil, failure
	}
	v.deleteTags(func(t *tag) bool { return t.category == category })
	state := stateOf[tagging](v)
	state.categories = slices.DeleteFunc(state.categories, func(other *tagCategory) bool { return other == category })
	return nil, nil
}

func (v *VCenter) answerCreateTag(c RESTCall) (any, *RESTError) {
	var body struct {
		Spec struct {
			Name        string
			Description *string
			CategoryID  string `json:"category_id"`
		} `json:"create_spec"`
	}
	if failure := cmp.Or(c.decode(&body), v.requireREST(v.Content.RootFolder, taggingPrivilege+"CreateTag")); failure != nil {
		return nil, failure
	}
	if body.Spec.Description == nil {
		return nil, restErrorf("invalid_argument", "create_spec needs a description, even if it is empty.")
	}
	category, failure := v.categoryWithID(body.Spec.CategoryID)
	if failure != nil {
		return nil, failure
	}
	made, failure := v.addTag(category, body.Spec.Name, *body.Spec.Description)
	if failure != nil {
		return nil, failure
	}
	return made.ID, nil
}

func (v *VCenter) answerDeleteTag(c RESTCall) (any, *RESTError) {
	doomed, failure := v.tagWithID(c.ID)
	if failure := cmp.Or(failure, v.requireREST(v.Content.RootFolder, taggingPrivilege+"DeleteTag")); failure != nil {
		return nil, failure
	}
	v.deleteTags(func(t *tag) bool { return t == doomed })
	return nil, nil
}

func (v *VCenter) listTagsForCategory(c RESTCall) (any, *RESTError) {
	var body struct {
		CategoryID string `json:"category_id"`
	}
	if c.ID == "" {
		if failure := c.decode(&body); failure != nil {
			return nil, failure
		}
	}
	category, failure := v.categoryWithID(cmp.Or(c.ID, body.CategoryID))
	return v.tagIDs(func(t *tag) bool { return t.category == category }), failure
}

// createTag makes the category too, if need be: one of the tag's own when it has no name.
func (v *VCenter) createTag(a struct {
	Name, Category string
	On             []string
}) (any, error) {
	entities, err := findAll[mo.Entity](v, a.On)
	if err != nil {
		return nil, err
	}
	category := v.categoryNamed(a.Category)
	if category == nil {
		category = &tagCategory{Name: cmp.Or(a.Category, uuid.NewString()), Cardinality: "MULTIPLE"}
		_ = v.addCategory(category) // cannot fail: the name is free
	}
	made, failure := v.addTag(category, a.Name, "")
	if failure != nil {
		return nil, failure
	}
	for _, entity := range entities {
		if failure := v.attach(made, entity); failure != nil {
			return nil, failure
		}
	}
	return made.ID, nil
}

func (v *VCenter) describeCategory(category *tagCategory) Description {
	tags := filtered(stateOf[tagging](v).tags, func(t *tag) bool { return t.category == category })
	return Description{
		"id": category.ID, "name": category.Name, "description": category.Description,
		"cardinality": category.Cardinality, "types": category.AssociableTypes,
		"tags": mapped(tags, func(t *tag) Description {
			return Description{"id": t.ID, "name": t.Name, "description": t.Description, "on": mapped(t.objects, v.NameOf)}
		}),
	}
}
