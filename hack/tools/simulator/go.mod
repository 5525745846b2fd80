module capv-ts/hack/tools/simulator

go 1.26

require (
	github.com/google/uuid v1.6.0
	github.com/vmware/govmomi v0.56.2
	gopkg.in/yaml.v3 v3.0.1
)
