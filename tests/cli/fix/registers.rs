//! A device's registers get no advice and no patch.

use super::*;

#[test]
fn volatile_structs_and_those_at_absolute_symbols_stay_even_when_named() {
    let folder = fixture("registers.c");
    let types = folder.types("registers.c.o");
    let report = fix(&folder, "registers.c.o Uart Dma Timer Channel Shared");
    for name in ["Uart", "Dma", "Timer", "Channel"] {
        assert_eq!(types[name]["no_advice"], "register_block", "{name}");
        assert!(optional(&types[name], "advice").is_none());
        assert!(optional_list(&types[name], "fixes").is_empty());
        assert_eq!(fate(&report, name), "register_block", "{name}");
    }
    assert_eq!(types["Counter"]["no_advice"], "smallest");
    assert_eq!(fate(&report, "Shared"), "patched");
}
