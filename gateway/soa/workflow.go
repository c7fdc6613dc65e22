package soa

import "context"

// WorkflowService is Workflow.
type WorkflowService struct{ service }

// AddStatus gives each object a release status, by setReleaseStatus. Check [ServiceData.Err].
func (s WorkflowService) AddStatus(ctx context.Context, status string, objects ...Ref) (*ServiceData, error) {
	change := params{"operation": "Append", "newReleaseStatusTypeName": status, "existingreleaseStatusTypeName": ""}
	inputs := make([]params, len(objects))
	for i, o := range objects {
		inputs[i] = params{"objects": []Ref{o.wire()}, "operations": []params{change}}
	}
	return bare(callList(ctx, s.service, opSetStatus, NoProperties, inputs, nil))
}
