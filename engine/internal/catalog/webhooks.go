package catalog

import (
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

// CheckWebhooks gives *Findings for the webhooks in files whose paths other processes have, in the files or deployed.
// It holds off other deployments until the transaction ends.
func (c *Catalog) CheckWebhooks(files []File) error {
	owners, replaced := bpmn.WebhookOwners{}, map[string]bool{}
	var paths []string
	for _, file := range files {
		for _, process := range file.processes() {
			replaced[process.ID] = true
			for _, n := range process.Webhooks() {
				paths = append(paths, n.Webhook.Path)
			}
		}
	}
	if err := c.change(); err != nil {
		return err
	}
	err := c.tx.WebhookOwners(paths, func(path, process string) {
		if !replaced[process] {
			owners[path] = process
		}
	})
	if err != nil {
		return err
	}
	return findInProcesses(files, owners.Claim)
}

func (f File) processes() (processes []*bpmn.Process) {
	for _, p := range f.parts {
		if p.process != nil {
			processes = append(processes, p.process)
		}
	}
	return processes
}
