package config

import (
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/pkg/llm"
)

// NewModel completes cfg from the settings. It returns nil if they name no model.
func (s *Settings) NewModel(cfg llm.Config) (*llm.Client, error) {
	if s.LLMAPIKey == "" && s.LLMBaseURL == "" {
		return nil, nil
	}
	cfg.BaseURL, cfg.APIKey, cfg.Model, cfg.Timeout = s.LLMBaseURL, s.LLMAPIKey, s.LLMModel, s.LLMTimeout
	cfg.ReasoningEffort = s.LLMReasoningEffort
	if s.LLMPricesFile != "" {
		data, err := textfile.ReadFile(s.LLMPricesFile, maxSmallFile)
		if err == nil {
			cfg.Prices, err = llm.ParsePrices(textfile.TidyJSON(data))
		}
		if err != nil {
			return nil, BadSetting("LLM_PRICES_FILE", err)
		}
	}
	client, err := llm.New(cfg)
	if err != nil {
		return nil, BadSetting("LLM_BASE_URL", err)
	}
	return client, nil
}
