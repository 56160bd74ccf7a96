//! Reads `--what-if TYPE.MEMBER=NEW`.

use std::str::FromStr;

#[derive(Clone, Debug)]
pub struct WhatIf {
    pub owner: String,
    pub member: String,
    /// What the member becomes, as it was typed.
    pub new: String,
}

impl FromStr for WhatIf {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').and_then(|(path, new)| {
            let (owner, member) = path.rsplit_once('.').or_else(|| path.rsplit_once("::"))?;
            Some([owner, member, new].map(|part| part.trim().to_owned()))
        });
        match parts {
            Some([owner, member, new])
                if [&owner, &member, &new].iter().all(|part| !part.is_empty()) =>
            {
                Ok(Self { owner, member, new })
            }
            _ => Err("write TYPE.MEMBER=NEW, such as Node.id=uint32_t or Node.cache=gone"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("--what-if {}.{}={}: {cause}\n{fix}", asked.owner, asked.member, asked.new)]
pub struct WhatIfError {
    asked: Box<WhatIf>,
    cause: String,
    fix: String,
}

impl WhatIf {
    pub(super) fn refused(&self, cause: impl ToString, fix: impl ToString) -> WhatIfError {
        WhatIfError {
            asked: Box::new(self.clone()),
            cause: cause.to_string(),
            fix: fix.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_member_is_what_follows_the_last_dot() {
        let WhatIf { owner, member, new } = "main.Span.from = int16".parse().unwrap();
        assert_eq!([owner, member, new], ["main.Span", "from", "int16"]);
        assert!(
            ["Node=int", "Node.id", "Node.id="].iter().all(|text| text.parse::<WhatIf>().is_err())
        );
    }
}
