"""Questions about a trace: scores, evenness, flow, effect and the verdict."""
