package api

import "time"

// RecordingQuery asks for a page of histories as they are stored, newest first. It serves belay rehearse.
type RecordingQuery struct {
	// Instance, if set, asks only for the root of this instance.
	Instance Key `json:"instance,string,omitzero"`
	// Since leaves out the instances that started earlier.
	Since time.Time `json:"since,omitzero"`
	// Mentions, unless it is empty, leaves out the histories in which none of these texts occurs.
	Mentions []string `json:"mentions,omitzero"`
	// Below and From are where the next page lies. The first has neither.
	Below Key `json:"below,string,omitzero"`
	From  Key `json:"from,string,omitzero"`
}

// RecordingPage answers a RecordingQuery.
type RecordingPage struct {
	// Format is the storage format of the records.
	Format     int         `json:"format"`
	Recordings []Recording `json:"recordings"`
	// Scanned counts the root instances that were looked at. Next is nil after the last of them.
	Scanned int             `json:"scanned"`
	Next    *RecordingQuery `json:"next,omitzero"`

	// Only the first page has the rest. Total is about how many will be scanned in all.
	Total       int                  `json:"total,omitzero"`
	At          time.Time            `json:"time,omitzero"`
	Definitions []RecordedDefinition `json:"definitions,omitzero"`
}

// Recording is the history of a root instance, in a form that only Belay reads.
type Recording struct {
	Root    Key    `json:"root,string"`
	Records []byte `json:"records"`
	// IsCut says that the history is too long to be read at once. Records is then its beginning.
	IsCut bool `json:"isCut,omitzero"`
}

// RecordedDefinition is a definition that a history may refer to, deleted or not.
type RecordedDefinition struct {
	Key        Key    `json:"key,string"`
	Kind       string `json:"kind"`
	ID         string `json:"id"`
	Version    int    `json:"version"`
	VersionTag string `json:"versionTag,omitzero"`
	Deployment Key    `json:"deployment,string"`
	File       Key    `json:"file,string"`
	FileName   string `json:"fileName"`
	Deleted    bool   `json:"deleted,omitzero"`
}
