// The compiler writes each variable's offset into a symbol: see `clang -S`.
__attribute__((objc_root_class))
@interface Root { Class isa; char kind; }
@end
@implementation Root
@end

@interface Node : Root { char tag; double value; int low : 3; int high : 7; }
@end
@implementation Node { char hidden; }
@end
