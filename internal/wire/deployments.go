package wire

import "github.com/belay-bpmn/belay/engine"

// Deployment answers the deployment of files.
type Deployment struct {
	Key         Key             `json:"deploymentKey"`
	Tenant      Tenant          `json:"tenantId"`
	Deployments []Deployed      `json:"deployments"`
	Warnings    engine.Problems `json:"warnings,omitempty"`
}

// Deployed has exactly one field set.
type Deployed struct {
	Process      *DeployedProcess      `json:"processDefinition"`
	Decision     *DeployedDecision     `json:"decisionDefinition"`
	Requirements *DecisionRequirements `json:"decisionRequirements"`
	Form         *DeployedForm         `json:"form"`
	Resource     *DeployedResource     `json:"resource"`
}

// DeployedProcess is a version of a process.
type DeployedProcess struct {
	Key      Key    `json:"processDefinitionKey"`
	ID       string `json:"processDefinitionId"`
	Version  int    `json:"processDefinitionVersion"`
	FileName string `json:"resourceName"`
	Tenant   Tenant `json:"tenantId"`
}

// DeployedDecision is a version of a decision.
type DeployedDecision struct {
	Key             Key    `json:"decisionDefinitionKey"`
	ID              string `json:"decisionDefinitionId"`
	Name            string `json:"name"`
	Version         int    `json:"version"`
	RequirementsKey Key    `json:"decisionRequirementsKey"`
	RequirementsID  string `json:"decisionRequirementsId"`
	Tenant          Tenant `json:"tenantId"`
}

// DecisionRequirements is a version of a DMN file.
type DecisionRequirements struct {
	Key      Key    `json:"decisionRequirementsKey"`
	ID       string `json:"decisionRequirementsId"`
	Name     string `json:"decisionRequirementsName"`
	Version  int    `json:"version"`
	FileName string `json:"resourceName"`
	Tenant   Tenant `json:"tenantId"`
}

// DeployedForm is a version of a form.
type DeployedForm struct {
	Key      Key    `json:"formKey"`
	ID       string `json:"formId"`
	Version  int    `json:"version"`
	FileName string `json:"resourceName"`
	Tenant   Tenant `json:"tenantId"`
}

// DeployedResource is a version of any other file.
type DeployedResource struct {
	Key      Key    `json:"resourceKey"`
	ID       string `json:"resourceId"`
	Version  int    `json:"version"`
	FileName string `json:"resourceName"`
	Tenant   Tenant `json:"tenantId"`
}
