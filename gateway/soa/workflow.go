package soa

import "context"

// WorkflowService is Workflow.
type WorkflowService struct{ service }

// AddStatus gives each object a release status, by setReleaseStatus.
func (s WorkflowService) AddStatus(ctx context.Context, status string, objects ...Ref) (*ServiceData, error) {
	return s.setStatus(ctx, objects, params{"operation": "Append", "newReleaseStatusTypeName": status, "existingreleaseStatusTypeName": ""})
}

// RemoveStatus takes a release status from each object. A blank status removes them all.
func (s WorkflowService) RemoveStatus(ctx context.Context, status string, objects ...Ref) (*ServiceData, error) {
	return s.setStatus(ctx, objects, params{"operation": "Delete", "newReleaseStatusTypeName": "", "existingreleaseStatusTypeName": status})
}

func (s WorkflowService) setStatus(ctx context.Context, objects []Ref, change params) (*ServiceData, error) {
	inputs := make([]params, len(objects))
	for i, o := range objects {
		inputs[i] = params{"objects": []Ref{o.wire()}, "operations": []params{change}}
	}
	return callList(ctx, s.service, opSetStatus, NoProperties, inputs)
}
