package config

// The wires that presets speak.
const (
	wireChat      = "chat"
	wireResponses = "responses"
	wireMessages  = "messages"
)

// preset is what is known of a vendor without being told.
type preset struct {
	keyVariable    string
	local          bool   // it costs nothing, and takes a key only if started with one
	defaultModel   string // "" where only the user knows what is served
	promptCacheKey bool
	withdrawing    []string       // prefixes of the models that can withdraw tools
	unlisted       map[string]int // the windows of models that the catalogue lacks
}

// chosenByKey are the presets that a key alone selects, in order of preference.
var chosenByKey = []string{"anthropic", "openai", "deepseek", "gemini", "openrouter"}

func presets() map[string]*provider {
	vendor := func(wire, baseURL string, p preset) *provider {
		return &provider{preset: p, wire: wire, baseURL: template{text: baseURL}}
	}
	return map[string]*provider{
		"anthropic": vendor(wireMessages, "https://api.anthropic.com/v1", preset{
			keyVariable: "ANTHROPIC_API_KEY", defaultModel: "claude-sonnet-5-5",
			withdrawing: []string{"claude-sonnet-5-5", "claude-opus-5", "claude-opus-4-8", "claude-fable-5", "claude-mythos-5"},
		}),
		"openai": vendor(wireResponses, "https://api.openai.com/v1", preset{
			keyVariable: "OPENAI_API_KEY", defaultModel: "gpt-6.1-sol", promptCacheKey: true,
			withdrawing: []string{""},
		}),
		"azure": vendor(wireResponses, "", preset{
			keyVariable: "AZURE_OPENAI_API_KEY", promptCacheKey: true,
			withdrawing: []string{""},
		}),
		"deepseek": vendor(wireChat, "https://api.deepseek.com", preset{
			keyVariable: "DEEPSEEK_API_KEY", defaultModel: "deepseek-v4-flash",
		}),
		"gemini": vendor(wireChat, "https://generativelanguage.googleapis.com/v1beta/openai", preset{
			keyVariable: "GEMINI_API_KEY", defaultModel: "gemini-3.8-flash",
		}),
		"openrouter": vendor(wireChat, "https://openrouter.ai/api/v1", preset{
			keyVariable: "OPENROUTER_API_KEY", defaultModel: "anthropic/claude-sonnet-5.5",
		}),
		"groq": vendor(wireChat, "https://api.groq.com/openai/v1", preset{
			keyVariable: "GROQ_API_KEY", defaultModel: "openai/gpt-oss-120b",
			// The catalogue lists only models that Groq has retired.
			unlisted: map[string]int{"openai/gpt-oss-120b": 131_072},
		}),
		"xai":       vendor(wireChat, "https://api.x.ai/v1", preset{keyVariable: "XAI_API_KEY", defaultModel: "grok-4.7"}),
		"zai":       vendor(wireChat, "https://api.z.ai/api/paas/v4", preset{keyVariable: "ZAI_API_KEY", defaultModel: "glm-5.3"}),
		"llama.cpp": vendor(wireChat, "http://127.0.0.1:8080/v1", preset{keyVariable: "LLAMA_API_KEY", local: true}),
		"vllm":      vendor(wireChat, "http://127.0.0.1:8000/v1", preset{keyVariable: "VLLM_API_KEY", local: true}),
		"ollama":    vendor(wireChat, "http://127.0.0.1:11434/v1", preset{keyVariable: "OLLAMA_API_KEY", local: true}),
	}
}
