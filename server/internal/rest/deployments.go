package rest

import (
	"io"
	"mime"
	"mime/multipart"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

type deployment struct {
	Key         key             `json:"deploymentKey"`
	Tenant      tenant          `json:"tenantId"`
	Deployments []deployed      `json:"deployments"`
	Warnings    engine.Problems `json:"warnings,omitempty"`
}

// deployed has exactly one field set.
type deployed struct {
	Process      *deployedProcess      `json:"processDefinition"`
	Decision     *deployedDecision     `json:"decisionDefinition"`
	Requirements *decisionRequirements `json:"decisionRequirements"`
	Form         *deployedForm         `json:"form"`
	Resource     *deployedResource     `json:"resource"`
}

type deployedProcess struct {
	Key      key    `json:"processDefinitionKey"`
	ID       string `json:"processDefinitionId"`
	Version  int    `json:"processDefinitionVersion"`
	FileName string `json:"resourceName"`
	Tenant   tenant `json:"tenantId"`
}

type deployedDecision struct {
	Key             key    `json:"decisionDefinitionKey"`
	ID              string `json:"decisionDefinitionId"`
	Name            string `json:"name"`
	Version         int    `json:"version"`
	RequirementsKey key    `json:"decisionRequirementsKey"`
	RequirementsID  string `json:"decisionRequirementsId"`
	Tenant          tenant `json:"tenantId"`
}

type decisionRequirements struct {
	Key      key    `json:"decisionRequirementsKey"`
	ID       string `json:"decisionRequirementsId"`
	Name     string `json:"decisionRequirementsName"`
	Version  int    `json:"version"`
	FileName string `json:"resourceName"`
	Tenant   tenant `json:"tenantId"`
}

type deployedForm struct {
	Key      key    `json:"formKey"`
	ID       string `json:"formId"`
	Version  int    `json:"version"`
	FileName string `json:"resourceName"`
	Tenant   tenant `json:"tenantId"`
}

type deployedResource struct {
	Key      key    `json:"resourceKey"`
	ID       string `json:"resourceId"`
	Version  int    `json:"version"`
	FileName string `json:"resourceName"`
	Tenant   tenant `json:"tenantId"`
}

func (a *service) deploy(c echo.Context) error {
	resources, err := a.readResources(c)
	if err != nil {
		return err
	}
	result, err := a.engine.Deploy(c.Request().Context(), resources...)
	if err != nil {
		return err
	}
	return reply(c, deployment{Key: key(result.Key), Deployments: deployedOf(result.Definitions), Warnings: result.Warnings})
}

func deployedOf(definitions []api.Definition) []deployed {
	requirements := camunda.RequirementsByFile(definitions)
	return convert(definitions, func(d api.Definition) deployed {
		switch d.Kind {
		case api.ProcessKind:
			return deployed{Process: &deployedProcess{Key: key(d.Key), ID: d.ID, Version: d.Version, FileName: d.FileName}}
		case api.DecisionKind:
			graph := requirements[d.File]
			return deployed{Decision: &deployedDecision{
				Key: key(d.Key), ID: d.ID, Name: d.Name, Version: d.Version, RequirementsKey: key(graph.Key), RequirementsID: graph.ID,
			}}
		case api.RequirementsKind:
			return deployed{Requirements: &decisionRequirements{Key: key(d.Key), ID: d.ID, Name: d.Name, Version: d.Version, FileName: d.FileName}}
		case api.FormKind:
			return deployed{Form: &deployedForm{Key: key(d.Key), ID: d.ID, Version: d.Version, FileName: d.FileName}}
		}
		return deployed{Resource: new(deployedResourceOf(d))}
	})
}

func deployedResourceOf(d api.Definition) deployedResource {
	return deployedResource{Key: key(d.Key), ID: d.ID, Version: d.Version, FileName: d.FileName}
}

const uploadHint = "send each file as a multipart/form-data part named resources, as in: curl -F resources=@order.bpmn"

func (a *service) readResources(c echo.Context) (resources []engine.Resource, err error) {
	request := c.Request()
	if request.Body, err = a.limitedBody(c); err != nil {
		return nil, err
	}
	parts, err := request.MultipartReader()
	if err != nil {
		return nil, refuse.Invalid("the request holds no files; %s", uploadHint)
	}
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that was cut short
			return resources, nil
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		if err != nil {
			return nil, a.unreadable(err)
		}
		switch name := part.FormName(); {
		case name == "tenantId":
			err = camunda.CheckTenant(string(content))
		case name != "resources":
			err = refuse.Invalid("the part %.100q is unknown; %s", name, uploadHint)
		case fileName(part) == "":
			err = refuse.Invalid("a resource has no file name; %s", uploadHint)
		default:
			resources = append(resources, engine.Resource{Name: fileName(part), Content: content})
		}
		if err != nil {
			return nil, err
		}
	}
}

// fileName keeps the folders that Part.FileName drops, since they tell apart files of one name.
func fileName(part *multipart.Part) string {
	_, parameters, _ := mime.ParseMediaType(part.Header.Get(echo.HeaderContentDisposition))
	return parameters["filename"]
}
