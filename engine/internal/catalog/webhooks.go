package catalog

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// CachedWebhooks is Webhooks as the loop last answered it, if nothing has been deployed or deleted since.
// The loop learns of other nodes' changes only with its next transaction.
func (c *Compiled) CachedWebhooks(path string) ([]api.Webhook, bool) {
	found, isCached := c.webhooks.Load(path)
	webhooks, _ := found.([]api.Webhook)
	return webhooks, isCached
}

// Webhooks lists the webhooks that have a path. The caller must not change the list.
func (c *Catalog) Webhooks(path string) ([]api.Webhook, error) {
	if webhooks, isCached := c.compiled.CachedWebhooks(path); isCached {
		return webhooks, nil
	}
	webhooks, err := c.tx.Webhooks(path)
	if err == nil && len(webhooks) > 0 { // anybody may ask for paths that do not exist
		c.compiled.webhooks.Store(path, webhooks)
	}
	return webhooks, err
}

// CheckWebhooks finds the webhooks in files whose paths other processes have, in the files or deployed.
// It holds off other deployments until the transaction ends.
func (c *Catalog) CheckWebhooks(files []File) (problems bpmn.Problems, _ error) {
	owners, replaced := bpmn.WebhookOwners{}, map[string]bool{}
	for _, file := range files {
		for _, process := range file.processes() {
			replaced[process.ID] = true
		}
	}
	if err := c.change(); err != nil {
		return nil, err
	}
	for _, file := range files {
		var findings []bpmn.Finding
		for _, process := range file.processes() {
			for _, n := range process.Webhooks() {
				path := n.Webhook.Path
				deployed, err := c.tx.Webhooks(path)
				if err != nil {
					return nil, err
				}
				if i := slices.IndexFunc(deployed, func(w api.Webhook) bool { return w.IsLatest && !replaced[w.ProcessID] }); i >= 0 {
					owners[path] = deployed[i].ProcessID
				}
			}
			findings = append(findings, owners.Claim(process)...)
		}
		problems = append(problems, file.locate(findings)...)
	}
	return problems, nil
}

func (f File) processes() (processes []*bpmn.Process) {
	for _, p := range f.parts {
		if p.process != nil {
			processes = append(processes, p.process)
		}
	}
	return processes
}
