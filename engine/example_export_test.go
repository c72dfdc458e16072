package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

func ExampleEngine_Export() {
	ctx := context.Background()
	e, err := engine.Open(ctx, engine.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close()
	_, err = e.Deploy(ctx, engine.Resource{Name: "order.bpmn", Content: []byte(`
		<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="d" targetNamespace="urn:example">
			<process id="order" isExecutable="true">
				<startEvent id="placed"/><endEvent id="shipped"/><sequenceFlow id="f" sourceRef="placed" targetRef="shipped"/>
			</process>
		</definitions>`)})

	cursor := "" // keep it with what you store, in one transaction
	for night := 1; night <= 2 && err == nil; night++ {
		if _, err = e.Start(ctx, engine.NewInstance{ProcessID: "order"}); err != nil {
			break
		}
		cursor, err = e.Export(ctx, api.ExportQuery{After: cursor}, func(in *api.ExportedInstance) error {
			fmt.Println("night", night, in.ProcessID, in.Outcome, len(in.Steps))
			return nil
		})
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// night 1 order shipped 2
	// night 2 order shipped 2
}
