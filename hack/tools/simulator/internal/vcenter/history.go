package vcenter

// history is what the inventory no longer shows, for a check that nothing was lost on the way.
type history struct {
	destroyedVMs []string
	volumes      []string
}

func init() {
	onControl("history", func(v *VCenter, _ struct{}) (any, error) {
		past := stateOf[history](v)
		return Description{
			"destroyedVms": append([]string{}, past.destroyedVMs...), "volumes": append([]string{}, past.volumes...),
		}, nil
	})
}

func (v *VCenter) noteDestroyed(vm *virtualMachine) {
	past := stateOf[history](v)
	past.destroyedVMs = append(past.destroyedVMs, vm.Name)
}

func (v *VCenter) noteVolume(file string) {
	past := stateOf[history](v)
	past.volumes = append(past.volumes, file)
}
