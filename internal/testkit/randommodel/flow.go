package randommodel

// extend adds up to count blocks after a node, and returns the last node.
func (g *generator) extend(s *scope, last *node, count int) *node {
	for ; count > 0 && g.budget > 0; count-- {
		entry, exit := g.block(s)
		g.connect(s, last, entry)
		last = exit
	}
	return last
}

// block adds a piece of diagram with one way in and one way out.
func (g *generator) block(s *scope) (entry, exit *node) {
	g.budget--
	if g.saga && g.shape.oneIn(5) {
		n := g.add(s, "intermediateThrowEvent")
		g.throwCompensation(s, n)
		return n, n
	}
	switch g.shape.IntN(16) {
	case 0, 1, 2:
		return g.branches(s)
	case 3:
		return g.race(s)
	case 4:
		return g.cycle(s)
	case 5:
		n := g.wait(s)
		return n, n
	case 6:
		n := g.add(s, "intermediateThrowEvent")
		g.throw(s, n, g.shape.pick("none", "message", "signal", "escalation", "compensation"))
		return n, n
	case 7:
		throw, catch := g.add(s, "intermediateThrowEvent"), g.add(s, "intermediateCatchEvent")
		throw.content = "<linkEventDefinition" + attribute("name", throw.id) + "/>"
		catch.content = throw.content
		return throw, catch
	}
	n := g.activity(s)
	return n, g.addBoundaries(s, n)
}

var gateways = []string{"exclusiveGateway", "parallelGateway", "inclusiveGateway"}

// branches splits and joins. The two need not match, and a branch may end early.
func (g *generator) branches(s *scope) (entry, exit *node) {
	splitTag := g.shape.pick(gateways...)
	joinTag := splitTag
	if g.shape.oneIn(3) {
		splitTag, joinTag = g.shape.pick("task", splitTag), g.shape.pick(gateways...)
	}
	split, join := g.add(s, splitTag), g.add(s, joinTag)
	g.addListeners(split, "start")
	g.addListeners(join, "start")
	for i := range 2 + g.shape.IntN(2) {
		first := g.add(s, "task")
		switch flow := g.connect(s, split, first); {
		case splitTag == "parallelGateway":
		case i == 0 && !g.detail.oneIn(3):
			split.attributes = attribute("default", flow.id)
		default:
			flow.content = condition("conditionExpression", g.detail.pick("a", "b", "not(a)", "true", "true", "if ok then true else null"))
		}
		if last := g.extend(s, first, g.shape.IntN(3)); i > 0 && g.shape.oneIn(6) {
			g.end(s, last)
		} else {
			g.connect(s, last, join)
		}
	}
	return split, g.plainExit(s, join)
}

// plainExit follows a node with a task, from which further flows need no conditions.
func (g *generator) plainExit(s *scope, from *node) *node {
	exit := g.add(s, "manualTask")
	g.connect(s, from, exit)
	return exit
}

func condition(tag, feel string) string { return "<" + tag + ">=" + feel + "</" + tag + ">" }

func (g *generator) race(s *scope) (entry, exit *node) {
	gateway, merge := g.add(s, "eventBasedGateway"), g.add(s, g.shape.pick("exclusiveGateway", "inclusiveGateway"))
	for range 2 {
		event := g.wait(s)
		g.connect(s, gateway, event)
		g.connect(s, g.extend(s, event, g.shape.IntN(2)), merge)
	}
	return gateway, merge
}

func (g *generator) cycle(s *scope) (entry, exit *node) {
	merge, choice, exit := g.add(s, "exclusiveGateway"), g.add(s, "exclusiveGateway"), g.add(s, "task")
	g.connect(s, g.extend(s, merge, 1+g.shape.IntN(2)), choice)
	g.connect(s, choice, merge).content = condition("conditionExpression", "again = true")
	choice.attributes = attribute("default", g.connect(s, choice, exit).id)
	return merge, exit
}

// end closes a path.
func (g *generator) end(s *scope, last *node) {
	if s.tag == "adHocSubProcess" || g.shape.oneIn(10) {
		return
	}
	n := g.add(s, "endEvent")
	g.connect(s, last, n)
	switch {
	case s.tag == "transaction" && g.shape.oneIn(2):
		n.content = "<cancelEventDefinition/>"
	case g.shape.oneIn(2):
		g.throw(s, n, g.shape.pick("message", "signal", "error", "error", "escalation", "compensation", "terminate"))
	}
}
