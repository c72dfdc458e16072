package rest

import (
	"io"
	"mime"
	"mime/multipart"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/wire"
	"github.com/belay-bpmn/belay/server/internal/camunda"
)

func (a *service) deploy(c echo.Context) error {
	resources, err := a.readResources(c)
	if err != nil {
		return err
	}
	result, err := a.engine.Deploy(c.Request().Context(), resources...)
	if err != nil {
		return err
	}
	return reply(c, wire.Deployment{Key: key(result.Key), Deployments: deployedOf(result.Definitions), Warnings: result.Warnings})
}

func deployedOf(definitions []api.Definition) []wire.Deployed {
	requirements := camunda.RequirementsByFile(definitions)
	return convert(definitions, func(d api.Definition) wire.Deployed {
		switch d.Kind {
		case api.ProcessKind:
			return wire.Deployed{Process: &wire.DeployedProcess{Key: key(d.Key), ID: d.ID, Version: d.Version, FileName: d.FileName}}
		case api.DecisionKind:
			graph := requirements[d.File]
			return wire.Deployed{Decision: &wire.DeployedDecision{
				Key: key(d.Key), ID: d.ID, Name: d.Name, Version: d.Version, RequirementsKey: key(graph.Key), RequirementsID: graph.ID,
			}}
		case api.RequirementsKind:
			return wire.Deployed{Requirements: &wire.DecisionRequirements{Key: key(d.Key), ID: d.ID, Name: d.Name, Version: d.Version, FileName: d.FileName}}
		case api.FormKind:
			return wire.Deployed{Form: &wire.DeployedForm{Key: key(d.Key), ID: d.ID, Version: d.Version, FileName: d.FileName}}
		}
		return wire.Deployed{Resource: new(deployedResourceOf(d))}
	})
}

func deployedResourceOf(d api.Definition) wire.DeployedResource {
	return wire.DeployedResource{Key: key(d.Key), ID: d.ID, Version: d.Version, FileName: d.FileName}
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
			err = wire.CheckTenant(string(content))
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
