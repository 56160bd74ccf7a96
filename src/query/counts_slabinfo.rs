//! `/proc/slabinfo` as a file of counts.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    pub name: String,
    pub objects: u64,
    pub object_size: u64,
}

/// None if `text` is no slabinfo.
pub fn parse(text: &str) -> Option<Result<Vec<Cache>, String>> {
    let is_heading = |line: &&str| line.starts_with("slabinfo - ") || line.starts_with('#');
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.clone().take_while(is_heading).find(|line| line.contains("<active_objs>"))?;
    let cache = |line: &str| {
        let mut cells = line.split_whitespace();
        let (name, objects, object_size) = (cells.next()?, cells.next()?, cells.nth(1)?);
        let (objects, object_size) = (objects.parse().ok()?, object_size.parse().ok()?);
        Some(Cache { name: name.to_owned(), objects, object_size })
    };
    let rows = lines.filter(|line| !is_heading(line));
    Some(
        rows.map(|line| cache(line).ok_or(format!("the row `{line}` is no row of slabinfo")))
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_active_objects_and_their_size_are_read() {
        let head = "slabinfo - version: 2.1\r\n# name  <active_objs> <num_objs> <objsize>\r\n";
        let caches = parse(&format!("{head}dentry  900 1050 192 21 1 : tunables 0 0 0\r\n"));
        let dentry = Cache { name: "dentry".to_owned(), objects: 900, object_size: 192 };
        assert_eq!(caches, Some(Ok(vec![dentry])));
        assert!(parse(&format!("{head}dentry 900\n")).unwrap().is_err());
        assert_eq!(parse("# name,count\ndentry,900\n"), None);
    }
}
