//! The models that a config puts to work.

use super::{Classifier, Config, JudgeProvider, Llm, Mode, Select};
use crate::Purpose;

/// A model that a config has reviews call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UsedModel {
    /// What for.
    pub purpose: Purpose,
    /// The section that configures it.
    pub section: &'static str,
    /// How it is reached.
    pub api: ModelApi,
}

/// The kind of a model, with its settings.
#[derive(Clone, Debug, PartialEq)]
pub enum ModelApi {
    /// A chat model.
    Chat(Llm),
    /// Jev, or another model behind `/v1/systemone`.
    Jev(Classifier),
}

impl Config {
    /// The models that a review under this config may call.
    #[doc(hidden)]
    pub fn used_models(&self) -> Vec<UsedModel> {
        let mode = self.engine.mode;
        let judge = match self.classifier.provider {
            JudgeProvider::Jev => ModelApi::Jev(self.classifier.clone()),
            JudgeProvider::Llm => ModelApi::Chat(self.classifier.chat_model(&self.llm)),
        };
        let selector = ModelApi::Chat(self.excerpt.chat_model(&self.llm));
        let models = [
            (true, Purpose::Review, "llm", ModelApi::Chat(self.llm.clone())),
            (self.excerpt.select == Select::Model, Purpose::Excerpt, "excerpt", selector),
            (mode == Mode::Combined, Purpose::Judge, "classifier", judge),
        ];
        let used = models.into_iter().filter(|(is_used, ..)| *is_used && mode != Mode::Rules);
        used.map(|(_, purpose, section, api)| UsedModel { purpose, section, api }).collect()
    }
}
