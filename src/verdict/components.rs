//! What a picture of a distributed system's run needs, and its states do not tell.

use super::Step;

#[derive(Clone, Debug, Default)]
pub struct Components {
    /// Every instance, in the order of the text: `Server`, `Client[1]`. A shared system has none.
    pub names: Vec<String>,
    /// For the first step of each trace: who has sent the messages in each entry of its state, oldest first.
    pub initial_senders: Vec<(Step, Vec<Vec<Option<usize>>>)>,
}

impl Components {
    /// The position in `names` of the instance whose `init` has sent that message of that entry, if it is known.
    pub fn sender(&self, start: &Step, entry: usize, message: usize) -> Option<usize> {
        let (_, senders) = self.initial_senders.iter().find(|(step, _)| step.starts_like(start))?;
        *senders.get(entry)?.get(message)?
    }
}
