// Only the module's CRD is read, so its own dependencies are not listed. Do not run "go mod tidy" here.
module capv-ts/hack/tools/cluster-api-operator

go 1.26.6

require sigs.k8s.io/cluster-api-operator v0.29.0
