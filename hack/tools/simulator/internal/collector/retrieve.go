package collector

import (
	"slices"

	"capv-ts/hack/tools/simulator/internal/vim"
	"github.com/google/uuid"
	"github.com/vmware/govmomi/vim25/types"
)

// remainder is what a token stands for.
type remainder struct {
	objects []types.ObjectContent
	limit   int
}

func (s *Session) Retrieve(request *types.RetrievePropertiesEx) (any, *vim.Fault) {
	if s.collectors[request.This] == nil {
		return nil, vim.NotFound(request.This)
	}
	var objects []types.ObjectContent
	for _, spec := range request.SpecSet {
		q, fault := s.compile(spec)
		if fault != nil {
			return nil, fault
		}
		if slices.ContainsFunc(spec.PropSet, asksForUsage) {
			s.inventory.RefreshUsage()
		}
		for _, ref := range s.selectObjects(q).objects {
			objects = append(objects, s.content(q, ref))
		}
		for _, start := range spec.ObjectSet {
			if !s.object(start.Obj).IsValid() {
				missing := missingProperty("", vim.NotFound(start.Obj))
				objects = append(objects, types.ObjectContent{Obj: start.Obj, MissingSet: []types.MissingProperty{missing}})
			}
		}
	}
	if len(objects) == 0 {
		return nil, nil
	}
	return s.page(objects, limitOf(request.Options.MaxObjects)), nil
}

func asksForUsage(spec types.PropertySpec) bool {
	return spec.Type == "ResourcePool" && slices.Contains(spec.PathSet, "runtime.memory")
}

func (s *Session) ContinueRetrieve(request *types.ContinueRetrievePropertiesEx) (any, *vim.Fault) {
	rest, ok := s.pages[request.Token]
	if !ok {
		return nil, vim.InvalidArgument("token", "unknown or already used")
	}
	delete(s.pages, request.Token)
	return s.page(rest.objects, rest.limit), nil
}

func (s *Session) content(q *query, ref vim.Ref) types.ObjectContent {
	object := s.object(ref)
	content := types.ObjectContent{Obj: ref}
	for _, path := range q.paths(object.Type()) {
		if fault := s.inventory.CheckRead(ref, path); fault != nil {
			content.MissingSet = append(content.MissingSet, missingProperty(path, fault))
		} else if value := s.property(object, path); value != nil {
			content.PropSet = append(content.PropSet, types.DynamicProperty{Name: path, Val: vim.Copy(value)})
		}
	}
	return content
}

func missingProperty(path string, fault *vim.Fault) types.MissingProperty {
	return types.MissingProperty{Path: path, Fault: types.LocalizedMethodFault{Fault: fault.Detail}}
}

func (s *Session) page(objects []types.ObjectContent, limit int) types.RetrieveResult {
	if len(objects) <= limit {
		return types.RetrieveResult{Objects: objects}
	}
	token := uuid.NewString()
	s.pages[token] = remainder{objects[limit:], limit}
	return types.RetrieveResult{Token: token, Objects: objects[:limit]}
}
